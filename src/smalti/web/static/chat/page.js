// The chat: earlier conversations, the turns of this one, and the place to type.

import { api, runPath } from "../api.js";
import { fill, h } from "../dom.js";
import { t, when } from "../language.js";
import { address, button, empty, listed } from "../parts.js";
import { Composer } from "./composer.js";
import { showFiles } from "./files.js";
import { Settings } from "./settings.js";
import { Turn } from "./turn.js";

const PAGE_SIZE = 50;
const NEAR_THE_END = 80;

export async function chatPage({ site, chosen, signal }) {
  const earlier = chosen ? await api.get(`/conversations/${encodeURIComponent(chosen)}`) : null;
  return new Chat(site, earlier, signal).element;
}

class Chat {
  #turns = [];
  #list = h("ul.list");
  #log = h("div.turns");
  #listed = PAGE_SIZE;

  constructor(site, earlier, signal) {
    this.signal = signal;
    this.conversation = earlier?.conversation ?? null;
    this.settings = new Settings(site, earlier?.choices);
    this.composer = new Composer(site, {
      draftKey: () => `draft ${this.conversation}`,
      send: (prompt) => this.#start(prompt, false),
      stop: () => api.post(`${runPath(this.#turns.at(-1).runId)}/stop`),
      extras: [button(t("files"), () => showFiles(this.element, this.composer), "quiet"), this.settings.opener],
    });
    const drawer = button(`☰ ${t("conversations")}`, () => this.element.classList.toggle("open"), "quiet.drawer");
    const fresh = h("a.button", { href: address("chat"), onclick: () => this.element.classList.remove("open") }, `+ ${t("newChat")}`);
    this.element = h(
      "div.split.chat",
      drawer,
      h("aside", { "aria-label": t("conversations") }, fresh, this.#list),
      h("section.talk", this.#scroller(), this.composer.element),
      this.settings.dialog,
    );
    if (earlier) earlier.runs.forEach((runId) => this.#add(runId));
    else fill(this.#log, empty(t("welcome"), h("p", t("welcomeMore")), h("code", site.workspace)));
    this.#listConversations();
  }

  /** It keeps to the end as text arrives, unless the user has scrolled up to read. */
  #scroller() {
    const scroller = h("div.scroller", this.#log);
    let lastTop = 0;
    this.follows = true;
    scroller.addEventListener("scroll", () => {
      const isNear = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_THE_END;
      this.follows = isNear || (this.follows && scroller.scrollTop >= lastTop);
      lastTop = scroller.scrollTop;
    });
    new ResizeObserver(() => this.follows && scroller.scrollTo(0, scroller.scrollHeight)).observe(this.#log);
    return scroller;
  }

  async #start(prompt, retry) {
    const after = this.#turns.at(-1)?.runId;
    const request = { prompt, retry, after, conversation: this.conversation, choices: this.settings.choices };
    const begun = await api.post("/runs", request);
    if (this.signal.aborted) return;
    if (!this.conversation) {
      fill(this.#log);
      history.replaceState(null, "", address("chat", (this.conversation = begun.conversation)));
    }
    if (retry) this.#turns.pop().element.remove();
    this.follows = true;
    this.#add(begun.run_id);
    this.#listConversations();
  }

  #add(runId) {
    this.#turns.at(-1)?.retire();
    const turn = new Turn(runId, this.signal, {
      retry: (prompt) => this.#start(prompt, true),
      onBusy: (isBusy) => (this.composer.isRunning = isBusy),
    });
    this.#turns.push(turn);
    this.#log.append(turn.element);
  }

  async #listConversations() {
    const all = await api.get("/conversations", { limit: this.#listed });
    const row = ({ conversation, title, updated }) =>
      listed(["chat", conversation], conversation === this.conversation, title, when(updated));
    const more = button(t("more"), () => ((this.#listed *= 2), this.#listConversations()), "quiet");
    fill(this.#list, all.map(row), all.length === this.#listed && h("li", more));
  }
}
