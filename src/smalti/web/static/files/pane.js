// The workspace's files: to browse, search, open and choose.

import { api, poll } from "../api.js";
import { fill, h } from "../dom.js";
import { inThisTab } from "../kept.js";
import { number, size, t } from "../language.js";
import { PagedList } from "../lists.js";
import { said } from "../messages.js";
import { button, searchBox } from "../parts.js";
import { openFile } from "../viewer/file.js";
import { uploadButton } from "./uploads.js";

const POLL_MS = 700;

/** `choose` is called with a path, which for a folder ends in a slash. */
export function filesPane(site, signal, { choose, sign, verb }) {
  let folder = inThisTab.get("folder", "");
  const trail = h("div.trail");
  const search = searchBox("file search", t("searchFiles"), () => (showTrail(), list.reset()));
  const enter = async (path) => {
    inThisTab.set("folder", (folder = path));
    inThisTab.delete("file search");
    search.value = "";
    showTrail();
    await list.reset();
    list.element.querySelector("button")?.focus();
  };
  const showTrail = () => {
    const parts = folder ? folder.split("/") : [];
    const step = (name, place) => ["/", button(name, () => enter(parts.slice(0, place + 1).join("/")), "quiet")];
    fill(trail, parts.length > 0 && !search.value.trim() && [button(t("allFiles"), () => enter(""), "quiet"), parts.map(step)]);
  };
  const row = ({ path, file, match }) => {
    const name = search.value.trim() ? path : path.split("/").pop();
    const label = [h("span.title", file ? name : `${name}/`), h("span.about", match?.text ?? (file ? size(file.size) : t("folder")))];
    const open = button(label, () => (file ? openFile(file, match ?? {}) : enter(path)), "listed");
    open.title = path;
    return h("li.with-action", open, button(sign, () => choose(file ? path : `${path}/`), "quiet", `${verb} ${path}`));
  };
  const list = new PagedList({
    load: (page) => api.get("/files/browse", { ...page, folder, query: search.value }),
    key: (item) => item.cursor,
    state: () => Boolean(search.value.trim()),
    none: () => t(search.value.trim() ? "nothingFound" : "noFiles"),
    row,
  });
  const indexing = new Indexing(signal, () => search.value.trim() && list.refresh());
  const refresh = () => list.refresh().catch((error) => (folder && error.status ? enter("") : Promise.reject(error)));
  addEventListener("uploaded", refresh, { signal });
  addEventListener("files-changed", refresh, { signal });
  addEventListener("uploaded", () => indexing.follow(), { signal });
  showTrail();
  refresh();
  indexing.begin(false);
  return h("div.stack.files", search, h("div.row", uploadButton(site), uploadButton(site, { folders: true })), indexing.element, trail, list.element);
}

class Indexing {
  element = h("div.indexing", { role: "status" });
  #isFollowing = false;

  constructor(signal, onEnd) {
    Object.assign(this, { signal, onEnd });
  }

  async begin(scans) {
    await api.post("/files/index", undefined, { scans });
    this.follow();
  }

  async follow() {
    if (this.#isFollowing) return;
    this.#isFollowing = true;
    let last;
    await poll(this.signal, POLL_MS, async () => {
      const state = await api.get("/files/index");
      if (last !== (last = JSON.stringify(state))) this.#show(state);
      return !state.is_going;
    });
    this.#isFollowing = false;
    if (!this.signal.aborted) this.onEnd();
  }

  #show({ is_going: isGoing, total, unread, problems }) {
    const count = h("small", t(isGoing ? "indexing" : "indexed", number(total - unread), number(total)));
    const action = isGoing ? button(t("stop"), () => api.delete("/files/index"), "quiet", t("stopIndexing")) : unread > 0 && button(t("readTheRest"), () => this.begin(true), "quiet");
    fill(
      this.element,
      total > 0 && h("div.row", count, action),
      isGoing && h("progress", { max: total || 1, value: total - unread, "aria-label": count.textContent }),
      problems.length > 0 && h("details.remark", h("summary", t("unreadable", problems.length)), h("ul", problems.map((why) => h("li", said(why))))),
    );
  }
}
