// The notes, and what waits for review.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { t, when } from "../language.js";
import { address, button, diff, empty, listAndDetail, listed, select } from "../parts.js";
import { newNote, noteDetail } from "./note.js";

const TYPING_MS = 200;
const view = { query: "", everything: false, limit: 50, folder: undefined };

export async function memoryPage({ site, chosen, refresh }) {
  const { folder } = view;
  const list = h("ul.list");
  let latest = 0;
  const showList = async () => {
    const mine = ++latest;
    const { notes, total, problems } = await api.get("/memory/notes", view);
    const row = (note) => listed(["memory", `=${note.id}`], `=${note.id}` === chosen, note.title, when(note.updated), note.text.trim() !== note.title && ` · ${note.text}`);
    if (mine !== latest) return;
    fill(
      list,
      notes.length ? notes.map(row) : h("li", h("small", t(view.query ? "nothingFound" : "noNotes"))),
      total > notes.length && h("li", button(t("more"), () => ((view.limit *= 2), showList()), "quiet")),
      Object.entries(problems).map(([file, why]) => h("li.notice.warn", `${file}: ${why}`)),
    );
  };
  const [proposals] = await Promise.all([api.get("/memory/proposals", { folder }), showList()]);
  const review = proposals.length > 0 && h("a.button.warn", { href: address("memory", "review") }, t("toReview", proposals.length));
  const side = [
    filters(site, showList, refresh),
    h("div.row", h("a.button", { href: address("memory", "new") }, `+ ${t("newNote")}`), review),
    list,
  ];
  // A note's id follows an equals sign, so that none can be taken for a page of its own.
  const detail = chosen.startsWith("=")
    ? await noteDetail(chosen.slice(1), folder, refresh)
    : chosen === "new"
      ? newNote(folder)
      : reviewList(proposals, folder, refresh);
  return listAndDetail("memory", chosen, side, detail);
}

function filters(site, showList, refresh) {
  let timer;
  const search = h("input", { type: "search", value: view.query, placeholder: t("search"), "aria-label": t("search") });
  search.addEventListener("input", () => {
    view.query = search.value;
    clearTimeout(timer);
    timer = setTimeout(showList, TYPING_MS);
  });
  const everything = h("input", { type: "checkbox", checked: view.everything });
  everything.addEventListener("change", () => ((view.everything = everything.checked), showList()));
  const folders = site.options.memory_folder;
  const onchange = ({ target }) => {
    view.folder = target.value;
    history.replaceState(null, "", address("memory"));
    refresh();
  };
  return [
    folders.length > 1 && select(folders, view.folder, undefined, { "aria-label": t("memoryFolder"), onchange }),
    search,
    h("label.check", everything, t("everyWorkspace")),
  ];
}

function reviewList(proposals, folder, refresh) {
  const card = (proposal) => {
    const decide = (accept) => () => api.post(`/memory/proposals/${proposal.id}`, { accept }, { folder }).then(refresh);
    return h(
      "section.card.stack",
      h("h2", t(proposal.note_id ? "proposalToStrike" : "proposalToAdd")),
      h("small", proposal.scope || t("shared")),
      proposal.note_id ? diff(`@@ ${proposal.note_id}\n-${proposal.outdated}\n+${proposal.fact}`) : h("p.as-typed", proposal.fact),
      h("div.row", button(t("accept"), decide(true), "primary"), button(t("reject"), decide(false))),
    );
  };
  if (!proposals.length) return empty(t("nothingToReview"), h("p", t("memoryMore")));
  return h("div.stack.wide", h("h1", t("toReview", proposals.length)), proposals.map(card));
}
