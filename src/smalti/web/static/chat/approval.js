// The question about a call that waits, with the changes, the diff or the command that it would carry out.

import { h } from "../dom.js";
import { inThisTab } from "../kept.js";
import { t } from "../language.js";
import { button, diff, onEnter } from "../parts.js";
import { openFile } from "../viewer/file.js";

export function approvalCard({ pending: { call, preview }, pending_changes: changes, pending_has_changed: hasChanged }, decide) {
  const reason = inThisTab.typedIn(`reason ${call.id}`, h("input", { placeholder: t("whyNot"), "aria-label": t("whyNot"), maxlength: 2000 }));
  const choose = (allowed, more) => () => decide({ call_id: call.id, allowed, ...more?.() });
  const refuse = button(t("refuse"), choose(false, () => ({ reason: reason.value })), "danger");
  return h(
    "section.card.approval.stack",
    h("h2", changes.length ? t("mayChange", changes.length) : t("mayIt", call.name)),
    hasChanged && h("p.notice.warn", t("askedAgain")),
    changes.length ? h("ul.changes", { tabindex: 0 }, changes.map(change)) : diff(preview),
    h(
      "div.row",
      button(t("allow"), choose(true), "primary"),
      button(t("allowAlways"), choose(true, () => ({ always: true }))),
      onEnter(reason, refuse),
      refuse,
    ),
  );
}

function change({ action, path, source, shown, content }) {
  return h(
    "li",
    h("div.row", h("span", t(`change_${action}`, path, source)), content && button(t("preview"), () => openFile(content), "quiet", `${t("preview")} ${path}`)),
    shown && (shown.includes("\n") ? diff(shown) : h("small", shown)),
  );
}
