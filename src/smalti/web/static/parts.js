// Pieces that several pages use.

import { fill, h } from "./dom.js";
import { duration, size, t } from "./language.js";

const TONES = { success: "good", calls_returned: "good", running: "busy", waiting_for_approval: "warn" };
const MILD = ["interrupted", "unfinished", "discarded", "skipped"];
const NOTICE_MS = 8000;

export function badge(status) {
  const tone = TONES[status] ?? (MILD.includes(status) ? "warn" : "bad");
  return h(`span.badge.${tone}`, t(status));
}

export function notify(message, tone = "bad") {
  const notice = h(`p.notice.${tone}`, { onclick: () => notice.remove() }, message);
  fill(document.getElementById("notices"), notice);
  setTimeout(() => notice.remove(), tone === "bad" ? NOTICE_MS : NOTICE_MS / 3);
}

/** It ignores a second press while the first is at work. */
export function button(label, action, kind = "") {
  const element = h(`button.${kind}`, { type: "button" }, label);
  element.addEventListener("click", async () => {
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    try {
      await action();
    } finally {
      element.ariaBusy = "false";
    }
  });
  return element;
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

export function fileLinks(files) {
  const link = (file) => h("a.chip", { href: file.url, download: "" }, `↓ ${file.path}`, h("small", size(file.size)));
  return h("div.row", files.map(link));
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

/** A list beside what is chosen from it. A narrow screen shows one or the other. */
export function listAndDetail(page, isChosen, list, detail) {
  const back = h("a.back", { href: address(page) }, `← ${t(page)}`);
  return h(
    `div.split.${isChosen ? "chosen" : ""}`,
    h("aside", { "aria-label": t(page) }, list),
    h("section.detail", { tabindex: -1 }, back, detail),
  );
}
