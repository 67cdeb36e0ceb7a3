// One note: its text, an editor for it, and its versions.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { inThisTab } from "../kept.js";
import { t, when } from "../language.js";
import { Markdown } from "../markdown.js";
import { address, button, code, diff, field, labelled, select } from "../parts.js";

export function newNote(folder) {
  const text = inThisTab.typedIn("new note", h("textarea", { rows: 8, "aria-label": t("noteText"), "data-focus": true }));
  const shared = inThisTab.typedIn("new note is shared", h("input", { type: "checkbox" }));
  const save = async () => {
    const note = await api.post("/memory/notes", { text: text.value, shared: shared.checked }, { folder });
    inThisTab.delete("new note");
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
  const versions = await api.get("/memory/history", { id, folder });
  const latest = versions.at(-1);
  const note = latest.text === null ? null : await api.get("/memory/note", { id, folder });
  // Whether it goes through or meets another's change, the page then shows the note as it is.
  const change = (request) => request({ id, folder, if_version: latest.number }).finally(refresh);
  const draft = inThisTab.get(draftKey(id, folder));
  return h(
    "div.stack.wide",
    h("h1", note?.title ?? id),
    note ? h("small", [id, note.scope || t("shared"), when(note.updated)].join(" · ")) : h("p.notice.warn", t("isForgotten")),
    note ? noteText(latest, { id, folder }, change) : draft && labelled(t("yourText"), code(draft.text)),
    h("h2", t("versions")),
    h("ul.versions.card", versions.map((version) => versionRow(version, version !== latest, change)).reverse()),
    versions.length > 1 && (await comparison(versions, { id, folder })),
  );
}

const draftKey = (id, folder) => `draft of ${JSON.stringify([id, folder])}`;

/** A draft keeps the number of the version that it began from. */
function noteText(latest, { id, folder }, change) {
  const [box, key] = [h("div.card.stack"), draftKey(id, folder)];
  const read = () => {
    inThisTab.delete(key);
    const forget = () => change((query) => api.delete("/memory/note", query));
    fill(box, new Markdown(latest.text).element, h("div.row", button(t("edit"), edit), button(t("forget"), forget, "danger")));
  };
  const edit = () => {
    const draft = inThisTab.get(key, { text: latest.text, version: latest.number });
    const isBehind = draft.version !== latest.number;
    const text = h("textarea.mono", { rows: 10, value: draft.text, "aria-label": t("noteText"), "data-focus": true });
    text.addEventListener("input", () => inThisTab.set(key, { ...draft, text: text.value }));
    const save = () =>
      change(async ({ if_version: version, ...query }) => {
        await api.put("/memory/note", { text: text.value, if_version: version }, query);
        inThisTab.delete(key);
      });
    fill(
      box,
      isBehind && [h("p.notice.warn", t("noteConflict")), labelled(t("theirText"), code(latest.text)), h("div.label", t("yourText"))],
      text,
      h("div.row", button(t(isBehind ? "saveOver" : "save"), save, isBehind ? "danger" : "primary"), button(t(isBehind ? "discardMine" : "cancel"), read)),
    );
    text.focus();
  };
  (inThisTab.get(key) ? edit : read)();
  return box;
}

function versionRow({ number, at, change: what, text }, isEarlier, change) {
  const rollBack = () => change((query) => api.post("/memory/rollback", undefined, { ...query, version: number }));
  const how = what.startsWith("rolled back to ") ? t("rolledBack", what.split(" ").pop()) : t(what);
  return h(
    "li",
    h("div.row", h("b", `${t("version")} ${number}`), h("small", `${when(at)} · ${how}`), h("span.spacer"), text !== null && isEarlier && button(t("rollBack"), rollBack, "quiet")),
    h("span.clipped", text ?? ""),
  );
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
