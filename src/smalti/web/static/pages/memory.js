// The notes, and what waits for review.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { inThisBrowser, inThisTab } from "../kept.js";
import { t, when } from "../language.js";
import { PagedList } from "../lists.js";
import { said } from "../messages.js";
import { address, button, diff, empty, listAndDetail, listed, searchBox, select, setAddress } from "../parts.js";
import { newNote, noteDetail } from "./note.js";

const unreadable = h("ul.list");
let folder;

// A note's id follows an equals sign, so that none can be taken for a page of its own.
const isCurrent = (note) => location.hash === address("memory", `=${note.id}`);

const notes = new PagedList({
  async load(page) {
    const [query, everything, forgotten] = ["search", "everyWorkspace", "forgottenNotes"].map((name) => inThisTab.get(`note ${name}`));
    const listing = await api.get("/memory/notes", { ...page, query, everything, forgotten, folder });
    fill(unreadable, Object.entries(listing.problems).map(([file, why]) => h("li.notice.warn", `${file}: ${said(why)}`)));
    return listing.notes;
  },
  key: (note) => note.id,
  cursor: (note) => note.id,
  state: isCurrent,
  none: () => t(inThisTab.get("note search") || inThisTab.get("note forgottenNotes") ? "nothingFound" : "noNotes"),
  row: (note) => listed(["memory", `=${note.id}`], isCurrent(note), note.title, when(note.updated), note.text.trim() !== note.title && ` · ${note.text}`),
});

export async function memoryPage({ site, chosen, refresh }) {
  folder = site.options.memory_folder.find((name) => name === inThisBrowser.get("memory folder"));
  const [proposals] = await Promise.all([api.get("/memory/proposals", { folder }), notes.refresh()]);
  const review = proposals.length > 0 && h("a.button.warn", { href: address("memory", "review") }, t("toReview", proposals.length));
  const side = [filters(site, refresh), h("div.row", h("a.button", { href: address("memory", "new") }, `+ ${t("newNote")}`), review), notes.element, unreadable];
  const changed = () => notes.reset().then(refresh);
  const detail = chosen.startsWith("=") ? await noteDetail(chosen.slice(1), folder, changed) : chosen === "new" ? newNote(folder) : reviewList(proposals);
  return listAndDetail("memory", chosen, side, detail);
}

function filters(site, refresh) {
  const check = (name) => h("label.check", { oninput: () => notes.reset() }, inThisTab.typedIn(`note ${name}`, h("input", { type: "checkbox" })), t(name));
  const folders = site.options.memory_folder;
  const onchange = ({ target }) => {
    inThisBrowser.set("memory folder", target.value);
    setAddress("memory");
    refresh();
  };
  return [
    folders.length > 1 && select(folders, folder, undefined, { "aria-label": t("memoryFolder"), onchange }),
    searchBox("note search", t("search"), () => notes.reset()),
    check("everyWorkspace"),
    check("forgottenNotes"),
  ];
}

function reviewList(proposals) {
  if (!proposals.length) return empty(t("nothingToReview"), h("p", t("memoryMore")));
  return h("div.stack.wide", h("h1", t("toReview", proposals.length)), proposals.map(proposalCard));
}

/** It stays in its place once it is decided, so that the next card does not move under the pointer. */
function proposalCard(proposal) {
  const [change, choices] = [h("div.stack"), h("div.row")];
  const isConflict = Boolean(proposal.note_id);
  const ask = () => {
    const old = isConflict ? proposal.outdated : proposal.replaces;
    fill(change, old ? [diff(`-${old}\n+${proposal.fact}`), !isConflict && h("small", t("wouldReplace"))] : h("p.as-typed", proposal.fact));
    fill(choices, button(t(isConflict ? "replaceOld" : "accept"), () => decide(true), "primary"), button(t(isConflict ? "keepBoth" : "reject"), () => decide(false)));
  };
  const decide = async (accept) => {
    try {
      await api.post(`/memory/proposals/${proposal.id}`, { accept, replaces: proposal.replaces }, { folder });
    } catch (error) {
      proposal = (await api.get("/memory/proposals", { folder })).find(({ id }) => id === proposal.id) ?? proposal;
      ask();
      throw error;
    }
    const undo = !accept && button(t("undo"), () => api.post("/memory/proposals", proposal, { folder }).then(ask), "quiet");
    fill(choices, h("span.badge.good", { tabindex: -1 }, t(accept ? "accepted" : isConflict ? "bothKept" : "rejected")), undo, accept && h("small", t("undoByRollingBack")));
    choices.firstChild.focus();
    await notes.refresh();
  };
  ask();
  return h("section.card.stack", h("h2", t(isConflict ? "proposalToStrike" : "proposalToAdd")), h("small", proposal.scope || t("shared")), change, choices);
}
