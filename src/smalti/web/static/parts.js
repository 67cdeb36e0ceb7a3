// Pieces that several pages use.

import { fill, h } from "./dom.js";
import { inThisTab } from "./kept.js";
import { duration, t } from "./language.js";

const TONES = { success: "good", calls_returned: "good", running: "busy", stopping: "busy", waiting_for_approval: "warn" };
const MILD = ["interrupted", "unfinished", "discarded", "skipped", "refused", "outcome_unknown", "passed_over"];
const OUTCOMES = { PERMISSION_DENIED: "refused", OUTCOME_UNKNOWN: "outcome_unknown" };
const COMPOSING_KEY_CODE = 229;
const TYPING_MS = 200;
const NOTICE_MS = 8000;

export function badge(status) {
  const tone = TONES[status] ?? (MILD.includes(status) ? "warn" : "bad");
  return h(`span.badge.${tone}`, t(status));
}

export const statusOf = (run) => (run.passed_over && run.status === "waiting_for_approval" ? "passed_over" : run.status);

/** A tool that ran a program has failed if the program did. */
export function outcomeOf({ result: { error, output } }) {
  if (error) return error.type === "CallAbandoned" ? "outcome_unknown" : (OUTCOMES[error.code] ?? "error");
  return output?.status === "error" && output.returncode !== 0 ? "error" : "success";
}

export function notify(message, tone = "bad") {
  const notice = h(`p.notice.${tone}`, { onclick: () => notice.remove() }, message);
  fill(document.getElementById("notices"), notice);
  setTimeout(() => notice.remove(), tone === "bad" ? NOTICE_MS : NOTICE_MS / 3);
}

/** It ignores a press while it is at work, and the second half of a double click, which may be meant for what stood here. */
export function button(label, action, kind = "", name = null) {
  const element = h(`button.${kind}`, { type: "button", "aria-label": name, title: name }, label);
  element.addEventListener("click", async (event) => {
    if (element.ariaBusy === "true" || event.detail > 1) return;
    element.ariaBusy = "true";
    try {
      await action();
    } finally {
      element.ariaBusy = "false";
    }
  });
  return element;
}

export function copyButton(text) {
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    element.textContent = t("copied");
    setTimeout(() => (element.textContent = t("copy")), NOTICE_MS / 4);
  };
  const element = button(t("copy"), copy, "quiet");
  return navigator.clipboard && element;
}

/** Safari ends a composition before the Enter that confirms it, and marks that key only by its code. */
export const isComposing = (event) => event.isComposing || event.keyCode === COMPOSING_KEY_CODE;

/** Enter in a one-line field of `place` presses the button. */
export function onEnter(place, pressed) {
  place.addEventListener("keydown", (event) => {
    const isSubmitting = event.target.matches("input") || event.ctrlKey || event.metaKey;
    if (event.key === "Enter" && isSubmitting && !isComposing(event)) pressed.click();
  });
  return place;
}

/** What is typed is kept under `key`. */
export function searchBox(key, label, search) {
  let timer;
  const box = inThisTab.typedIn(key, h("input", { type: "search", placeholder: label, "aria-label": label }));
  box.addEventListener("input", () => (clearTimeout(timer), (timer = setTimeout(search, TYPING_MS))));
  return box;
}

export const code = (text) => h("pre.code", { tabindex: 0 }, text);
export const json = (value) => code(JSON.stringify(value, null, 2));
export const labelled = (label, ...content) => h("div.labelled", h("div.label", label), content);
export const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", hint));
export const empty = (title, ...more) => h("div.empty", h("h2", title), more);

export function select(values, chosen, label = (value) => value, attributes = {}) {
  const options = values.map((value) => h("option", { value, selected: value === chosen }, label(value)));
  return h("select", attributes, options);
}

export function diff(text) {
  const kinds = { "+": "added", "-": "removed", "@": "place" };
  const lines = text.split("\n").map((line) => h(`span.line.${kinds[line[0]] ?? ""}`, `${line}\n`));
  return h("pre.code.diff", { tabindex: 0 }, lines);
}

export function table(headings, rows) {
  const head = h("thead", h("tr", headings.map((heading) => h("th", { scope: "col" }, heading))));
  const body = h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", cell)))));
  return h("div.scrolls", { tabindex: 0 }, h("table", head, body));
}

export function figures(entries) {
  return h("dl.figures", entries.map(([name, value]) => h("div", h("dt", name), h("dd", value))));
}

export function callText(call) {
  const written = Object.entries(call.args).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return written.join(", ").slice(0, 300);
}

export function callTime(message) {
  return message.cached ? t("cached") : duration(message.result.latency_ms / 1000);
}

export function callDetails(call, message) {
  return [
    labelled(t("arguments"), json(call.args)),
    message?.repairs.length ? labelled(t("repairs"), h("ul", message.repairs.map((line) => h("li", line)))) : null,
    message && labelled(t("result"), code(message.view)),
  ];
}

/** A row of a list. `route` is the parts of its address. */
export function listed(route, isCurrent, title, ...about) {
  const attributes = { href: address(...route), "aria-current": isCurrent && "true" };
  return h("li", h("a.listed", attributes, h("span.title", title), h("span.about", about)));
}

export const address = (...route) => `#/${route.map(encodeURIComponent).join("/")}`;

/** For a page that already shows what the address stands for. */
export function setAddress(...route) {
  history.replaceState(null, "", address(...route));
  dispatchEvent(new Event("moved"));
}

/** A list beside what is chosen from it. A narrow screen shows one or the other. */
export function listAndDetail(page, isChosen, list, detail) {
  const back = h("a.back", { href: address(page) }, `← ${t(page)}`);
  return h(
    `div.split.${isChosen ? "chosen" : ""}`,
    h("aside", { "aria-label": t(page) }, list),
    h("section.detail", { tabindex: 0, "aria-label": t("details") }, back, detail),
  );
}
