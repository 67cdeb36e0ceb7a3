// The question about a call that waits, with the diff or the command that it would carry out.

import { h } from "../dom.js";
import { t } from "../language.js";
import { button, diff } from "../parts.js";

export function approvalCard({ call, preview }, decide) {
  const reason = h("input", { placeholder: t("whyNot"), "aria-label": t("whyNot"), maxlength: 2000 });
  const choose = (allowed, more) => () => decide({ call_id: call.id, allowed, ...more?.() });
  return h(
    "section.card.approval.stack",
    h("h3", t("mayIt", call.name)),
    diff(preview),
    h(
      "div.row",
      button(t("allow"), choose(true), "primary"),
      button(t("allowAlways"), choose(true, () => ({ always: true }))),
      reason,
      button(t("refuse"), choose(false, () => ({ reason: reason.value })), "danger"),
    ),
  );
}
