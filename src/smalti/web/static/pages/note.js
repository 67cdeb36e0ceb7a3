// One note: its text, an editor for it, and its versions.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { t, when } from "../language.js";
import { Markdown } from "../markdown.js";
import { address, button, diff, field, select, table } from "../parts.js";

/** Unsaved edits by note, which outlast a change of page or language. */
const drafts = new Map();

export function newNote(folder) {
  const text = h("textarea", { rows: 8, "aria-label": t("noteText"), "data-focus": true, value: drafts.get(null) ?? "" });
  text.addEventListener("input", () => drafts.set(null, text.value));
  const shared = h("input", { type: "checkbox" });
  const save = async () => {
    const note = await api.post("/memory/notes", { text: text.value, shared: shared.checked }, { folder });
    drafts.delete(null);
    location.hash = address("memory", `=${note.id}`);
  };
  return h(
    "div.stack.wide",
    h("h1", t("newNote")),
    text,
    h("label.check", shared, t("shared")),
    h("div.row", button(t("save"), save, "primary")),
  );
}

export async function noteDetail(id, folder, refresh) {
  const query = { id, folder };
  const versions = await api.get("/memory/history", query);
  const note = versions.at(-1).text === null ? null : await api.get("/memory/note", query);
  return h(
    "div.stack.wide",
    h("h1", note?.title ?? id),
    note ? noteText(note, query, refresh) : h("p.notice.warn", t("isForgotten")),
    h("h2", t("versions")),
    versionTable(versions, query, refresh),
    versions.length > 1 && (await comparison(versions, query)),
  );
}

function noteText(note, query, refresh) {
  const box = h("div.card.stack");
  const read = () => {
    drafts.delete(note.id);
    const forget = () => api.delete("/memory/note", query).then(refresh);
    fill(box, new Markdown(note.text).element, h("div.row", button(t("edit"), edit), button(t("forget"), forget, "danger")));
  };
  const edit = () => {
    const text = h("textarea.mono", { rows: 10, value: drafts.get(note.id) ?? note.text, "aria-label": t("noteText") });
    text.addEventListener("input", () => drafts.set(note.id, text.value));
    const save = async () => {
      await api.put("/memory/note", { text: text.value, before: note.text }, query);
      drafts.delete(note.id);
      refresh();
    };
    fill(box, text, h("div.row", button(t("save"), save, "primary"), button(t("cancel"), read)));
    text.focus();
  };
  (drafts.has(note.id) ? edit : read)();
  return [h("small", [note.id, note.scope || t("shared"), when(note.updated)].join(" · ")), box];
}

function versionTable(versions, query, refresh) {
  const row = ({ number, at, change, text }) => [
    number,
    when(at),
    change.startsWith("rolled back to ") ? t("rolledBack", change.split(" ").pop()) : t(change),
    h("span.clipped", text ?? ""),
    text !== null && number < versions.length && button(t("rollBack"), () => api.post("/memory/rollback", undefined, { ...query, version: number }).then(refresh), "quiet"),
  ];
  return table([t("version"), t("time"), t("change"), t("noteText"), ""], versions.map(row).reverse());
}

async function comparison(versions, query) {
  const numbers = versions.map((version) => version.number);
  const shown = h("div");
  const compare = async () => {
    const changes = await api.get("/memory/diff", { ...query, old: older.value, new: newer.value });
    fill(shown, changes ? diff(changes.split("\n").slice(2).join("\n")) : h("small", t("noDifference")));
  };
  const [older, newer] = [-2, -1].map((place) => select(numbers, numbers.at(place), undefined, { onchange: compare }));
  await compare();
  return [h("h2", t("compare")), h("div.row", field(t("from"), older), field(t("to"), newer)), shown];
}
