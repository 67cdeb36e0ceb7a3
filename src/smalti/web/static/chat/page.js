// The chat: conversations or files at the side, the turns of this one, and the place to type.

import { api, poll, runPath } from "../api.js";
import { fill, h } from "../dom.js";
import { filesPane } from "../files/pane.js";
import { inThisTab } from "../kept.js";
import { t } from "../language.js";
import { button, setAddress } from "../parts.js";
import { Composer } from "./composer.js";
import { conversationHeading, conversations, conversationsPane } from "./conversations.js";
import { mayRepeat } from "./outputs.js";
import { Settings } from "./settings.js";
import { Turn } from "./turn.js";
import { modelStatus, welcome } from "./welcome.js";

const NEAR_THE_END = 80;
const POLL_MS = 5000;

export async function chatPage({ site, chosen, signal }) {
  if (!/^([0-9a-f]{12})?$/.test(chosen)) throw new Error(t("noSuchAddress"));
  const earlier = chosen ? await api.get(`/conversations/${chosen}`) : null;
  return new Chat(site, earlier, await Settings.load(site, earlier), signal).element;
}

class Chat {
  #turns = [];
  #log = h("div.turns");
  #heading = h("div.row.heading");
  #panes = {};
  #side = h("div");
  #tabs = h("div.segments");

  constructor(site, earlier, settings, signal) {
    Object.assign(this, { site, settings, signal, conversation: earlier?.conversation ?? null });
    this.composer = new Composer(site, signal, {
      draftKey: () => `draft ${this.conversation}`,
      send: (prompt) => this.#start(prompt),
      stop: () => api.post(`${runPath(this.#turns.at(-1).runId)}/stop`),
      extras: settings.opener,
    });
    const drawer = button(`☰ ${t("chatsAndFiles")}`, () => this.#openDrawer(!this.element.matches(".open")), "quiet.drawer");
    const onclick = ({ target }) => target.closest("a") && this.#openDrawer(false);
    this.element = h(
      "div.split.chat",
      drawer,
      h("aside", { "aria-label": t("chatsAndFiles"), onclick }, this.#tabs, this.#side),
      h("section.talk", this.#heading, this.#scroller(), modelStatus(settings, signal), this.composer.element),
      settings.dialog,
    );
    this.#openDrawer(false);
    this.#buildSide();
    if (earlier) {
      fill(this.#heading, conversationHeading(this.conversation, earlier.title));
      for (const runId of earlier.runs) this.#add(runId, earlier.earlier_tries[runId]);
    } else {
      fill(this.#log, welcome(site, (request) => this.composer.write(request)));
    }
    poll(signal, POLL_MS, () => conversations.refresh());
  }

  #openDrawer(isOpen) {
    this.element.firstChild.ariaExpanded = this.element.classList.toggle("open", isOpen);
  }

  #buildSide() {
    const mention = (path) => (this.#openDrawer(false), this.composer.mention(path));
    const makers = {
      conversations: conversationsPane,
      files: () => filesPane(this.site, this.signal, { choose: mention, sign: "@", verb: t("mention") }),
    };
    const show = (name) => {
      inThisTab.set("side", name);
      Object.keys(makers).forEach((key, place) => (this.#tabs.children[place].ariaPressed = key === name));
      fill(this.#side, (this.#panes[name] ??= makers[name]()));
    };
    fill(this.#tabs, Object.keys(makers).map((name) => button(t(name), () => show(name))));
    show(inThisTab.get("side", "conversations"));
  }

  /** It keeps to the end as text arrives, unless the user has scrolled up or is opening something. */
  #scroller() {
    const scroller = h("div.scroller", { tabindex: 0, role: "group", "aria-label": t("chat") }, this.#log);
    let lastTop = 0;
    this.follows = true;
    scroller.addEventListener("click", ({ target }) => target.closest("summary, .source, .figure") && (this.follows = false));
    scroller.addEventListener("scroll", () => {
      const isNear = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_THE_END;
      this.follows = isNear || (this.follows && scroller.scrollTop >= lastTop);
      lastTop = scroller.scrollTop;
    });
    new ResizeObserver(() => this.follows && scroller.scrollTo(0, scroller.scrollHeight)).observe(this.#log);
    return scroller;
  }

  /** With `replaced`, it takes the place of that turn and of all after it. */
  async #start(prompt, replaced) {
    const place = replaced ? this.#turns.indexOf(replaced) : this.#turns.length;
    if (!(await mayRepeat(this.#turns.slice(place)))) return;
    const about = { conversation: this.conversation, after: this.#turns.at(-1)?.runId, replaces: replaced?.runId };
    const begun = await api.post("/runs", { prompt, ...about, ...this.settings.asSent });
    this.settings.handOver(begun.conversation);
    if (this.signal.aborted) return;
    if (!this.conversation) {
      fill(this.#log);
      setAddress("chat", (this.conversation = begun.conversation));
      fill(this.#heading, conversationHeading(this.conversation, prompt.slice(0, 200)));
    }
    const dropped = this.#turns.splice(place);
    for (const turn of dropped) turn.element.remove();
    if (dropped.length) this.composer.input.focus();
    this.follows = true;
    this.#add(begun.run_id, dropped.flatMap((turn) => [...turn.earlierTries, turn.runId]), true);
    conversations.refresh();
  }

  #add(runId, earlierTries, isNew) {
    this.#turns.at(-1)?.retire();
    const turn = new Turn(runId, this.signal, {
      earlierTries,
      isNew,
      settings: this.settings,
      askAgain: (prompt) => this.#start(prompt, turn),
      onBusy: (isBusy) => (this.composer.isRunning = isBusy),
      onRest: () => conversations.refresh(),
    });
    this.#turns.push(turn);
    this.#log.append(turn.element);
  }
}
