// The panel beside the page, in which a source opens.

import { fill, h } from "../dom.js";
import { t } from "../language.js";
import { button } from "../parts.js";

const panel = document.getElementById("viewer");
let opener = null;

/** `load` gives the content. `actions` stand beside the title. */
export async function openPanel(title, load, actions = []) {
  if (!panel.contains(document.activeElement)) opener = document.activeElement;
  const body = h("div.body", { tabindex: 0, role: "group", "aria-label": title });
  const close = button("✕", closePanel, "quiet", t("close"));
  panel.ariaLabel = t("source");
  panel.hidden = false;
  fill(panel, h("div.row.head", h("h2", { title }, title), actions, close), body);
  body.focus();
  await showIn(body, load);
}

/** A file that cannot be read spoils only its own place. */
export async function showIn(place, load) {
  if (!place.firstChild) fill(place, h("p.working", t("loading")));
  const hadFocus = place.contains(document.activeElement);
  try {
    fill(place, await load(place));
  } catch (error) {
    if (error.status === undefined) throw error;
    fill(place, h("p.notice.warn", error.message));
  }
  if (hadFocus && !place.contains(document.activeElement)) place.closest(".body").focus();
  place.querySelector("mark, .marked")?.scrollIntoView({ block: "center" });
}

export function closePanel() {
  const hadFocus = panel.contains(document.activeElement);
  panel.hidden = true;
  fill(panel);
  if (hadFocus) opener?.focus();
}

export const isPanelOpen = () => !panel.hidden;
