// Every run, and one in full.

import { api, runPath } from "../api.js";
import { approvalCard } from "../chat/approval.js";
import { h } from "../dom.js";
import { duration, number, t, when } from "../language.js";
import { Markdown } from "../markdown.js";
import { address, badge, button, empty, figures, fileLinks, labelled, listAndDetail, listed } from "../parts.js";
import { timelineChart } from "./timeline.js";

const POLL_MS = 1500;
let limit = 50;

export async function runsPage({ chosen, signal, refresh }) {
  const runs = await api.get("/runs", { limit });
  const shown = chosen || runs[0]?.run_id;
  const row = (run) => listed(["runs", run.run_id], run.run_id === shown, run.title, badge(run.status), when(run.started_at));
  const more = runs.length >= limit && h("li", button(t("more"), () => ((limit *= 2), refresh()), "quiet"));
  if (!shown) return empty(t("noRuns"), h("a", { href: address("chat") }, t("newChat")));
  return listAndDetail("runs", chosen, h("ul.list", runs.map(row), more), await runDetail(shown, signal, refresh));
}

async function runDetail(runId, signal, refresh) {
  const load = () => Promise.all([api.get(runPath(runId)), api.get(`${runPath(runId)}/timeline`)]);
  const [run, timeline] = await load();
  const goOn = (route, body) => api.post(`${runPath(runId)}/${route}`, body).then(refresh);
  const { usage } = run;
  const isRunning = run.status === "running";
  if (isRunning) {
    const timer = setInterval(async () => {
      const [now, { spans }] = await load();
      const isBeingRead = document.querySelector(".span[open]");
      if (!signal.aborted && !isBeingRead && (now.status !== run.status || spans.length !== timeline.spans.length)) refresh();
    }, POLL_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
  }
  const about = [when(run.started_at), run.model, run.calling, !run.live && t("notLive"), run.run_id];
  return h(
    "div.stack.wide",
    h("h1.as-typed", run.title),
    h(
      "div.row",
      badge(run.status),
      h("small", about.filter(Boolean).join(" · ")),
      h("span.spacer"),
      run.conversation && h("a.button", { href: address("chat", run.conversation) }, t("openChat")),
      isRunning && button(t("stop"), () => goOn("stop"), "danger"),
      run.can_resume && !run.pending && button(t("resume"), () => goOn("resume"), "primary"),
    ),
    run.error && !run.pending && run.status !== "calls_returned" && h("p.notice.warn", run.error),
    run.can_resume && run.pending && approvalCard(run.pending, (decision) => goOn("approval", decision)),
    figures([
      [t("inModel"), duration(timeline.model_seconds)],
      [t("inTools"), duration(timeline.tool_seconds)],
      [t("tokensRead"), number(usage.prompt_tokens - usage.cached_tokens)],
      [t("tokensCached"), number(usage.cached_tokens)],
      [t("tokensWritten"), number(usage.completion_tokens)],
    ]),
    labelled(t("timeline"), timelineChart(timeline)),
    run.answer && labelled(t("answer"), h("div.card", new Markdown(run.answer).element)),
    run.files.length > 0 && labelled(t("outputFiles"), fileLinks(run.files)),
  );
}
