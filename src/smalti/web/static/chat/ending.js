// Why a run has no answer, and how it can go on.

import { h } from "../dom.js";
import { t } from "../language.js";
import { saidAsError } from "../messages.js";
import { badge, button, callText, statusOf } from "../parts.js";
import { approvalCard } from "./approval.js";

const SELF_EXPLAINING = ["interrupted", "waiting_for_approval", "calls_returned"];

/** `goOn(route, body)` resumes it. */
export function endingOf(run, goOn) {
  const unknown = run.unknown_outcomes.map((call) => h("p.notice.warn", t("unknownOutcome", `${call.name}(${callText(call)})`)));
  if (["success", "running"].includes(run.status)) return unknown;
  if (run.can_resume && run.pending) return [unknown, approvalCard(run, (decision) => goOn("approval", decision))];
  const cause = run.status === "unfinished" ? t("cutOff") : !SELF_EXPLAINING.includes(run.status) && run.error && saidAsError(run.error);
  const isForTheTerminal = !run.can_resume && !run.passed_over && run.status !== "calls_returned";
  return [
    h("p.stopped", badge(statusOf(run)), cause),
    unknown,
    run.can_resume && h("div", button(t("resume"), () => goOn("resume"), "primary")),
    isForTheTerminal && h("p.remark", t("resumeElsewhere"), " ", h("code", `smalti resume ${run.run_id.split("+")[0]}`)),
  ];
}
