// One request and all that follows from it. It is drawn from the run's events alone, live or after a reload.

import { api, followRun, runPath } from "../api.js";
import { fill, h } from "../dom.js";
import { inThisTab } from "../kept.js";
import { duration, t, tokens } from "../language.js";
import { Markdown } from "../markdown.js";
import { address, button, copyButton, isComposing } from "../parts.js";
import { endingOf } from "./ending.js";
import { evidenceOf, linkFigures } from "./evidence.js";
import { outputsOf } from "./outputs.js";
import { Steps } from "./steps.js";

const RETRY_MS = 1500;

export class Turn {
  run = null;
  #request = h("div.asked");
  #answer = new Markdown();
  #ending = h("div.stack", { "aria-live": "polite" });
  #steps = h("div");
  #footer = h("footer.row");
  #isLast = true;

  /** Without `askAgain`, it is only to be read. */
  constructor(runId, signal, { earlierTries = [], isNew = false, settings, askAgain, onBusy = () => {}, onRest = () => {} }) {
    Object.assign(this, { runId, signal, earlierTries, settings, askAgain, onBusy, onRest });
    this.#answer.element.classList.add("answer");
    this.earlier = earlierTries.length > 0 && this.#earlierTries();
    this.element = h("article.turn", this.#request, this.#answer.element, this.#ending, this.#steps, this.#footer, this.earlier);
    this.#follow(isNew);
  }

  /** A later turn has begun, so this one can no longer go on. */
  retire() {
    this.#isLast = false;
    if (this.run) this.#showEnding();
  }

  async reload() {
    this.run = await api.get(runPath(this.runId));
    this.#showEnding();
  }

  #earlierTries() {
    const element = h("details.earlier", h("summary", t("earlierTries", this.earlierTries.length)));
    const show = () => element.append(...this.earlierTries.map((runId) => new Turn(runId, this.signal, {}).element));
    element.addEventListener("toggle", show, { once: true });
    return element;
  }

  /** Unless it is known to be going, its events tell, so that loading an old turn holds up no message. */
  async #follow(isGoing) {
    this.run = null;
    if (isGoing) this.onBusy(true);
    fill(this.#footer);
    fill(this.#ending, h("p.working", t("working")));
    while (!this.signal.aborted && (document.hidden || !(await this.#followOnce(isGoing)))) {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  /** Whether there is no more to wait for. */
  async #followOnce(isGoing) {
    let steps;
    // A browser has six connections to a host, so a hidden tab gives up its own.
    const hiding = new AbortController();
    const signal = AbortSignal.any([this.signal, hiding.signal]);
    document.addEventListener("visibilitychange", () => document.hidden && hiding.abort(), { signal });
    const begin = () => {
      const isOpen = this.#steps.querySelector(".folded")?.open;
      steps = new Steps(this.runId, { answer: this.#answer, onRequest: (text) => this.#showRequest(text), isOpen });
      fill(this.#steps, steps.element);
      fill(this.#ending, h("p.working", t("working")));
    };
    try {
      await followRun(this.runId, signal, begin, (event) => {
        steps.apply(event);
        if (this.#isLast && !isGoing) this.onBusy(event.type !== "run_ended");
      });
      const run = await api.get(runPath(this.runId));
      if (run.status === "running") return false; // another process drives it
      steps.rest();
      this.run = run;
      this.#showEnding();
      if (this.earlier && !["success", "waiting_for_approval"].includes(run.status)) this.earlier.open = true;
      if (run.can_undo || run.untracked_calls.length) dispatchEvent(new Event("files-changed"));
    } catch (error) {
      if (signal.aborted) return false;
      if (error.status === undefined) throw error;
      fill(this.#ending, h("p.notice.warn", error.status ? error.message : t("reconnecting")));
      if (!error.status) return false;
    } finally {
      hiding.abort();
    }
    if (this.#isLast) (this.onBusy(false), this.onRest());
    return true;
  }

  #showRequest(text) {
    const key = `edit ${this.runId}`;
    const read = () => fill(this.#request, h("p.request.as-typed", text), this.askAgain && button(t("edit"), () => edit().focus(), "quiet"));
    const edit = () => {
      const box = inThisTab.typedIn(key, h("textarea", { rows: 3, value: text, "aria-label": t("editedMessage") }));
      const send = button(t("sendAgain"), () => this.askAgain(box.value.trim()).then(() => this.element.isConnected || inThisTab.delete(key)), "primary");
      const cancel = button(t("cancel"), () => (inThisTab.delete(key), read().lastChild.focus()));
      box.addEventListener("keydown", (event) => {
        const pressed = !event.shiftKey && !isComposing(event) && { Enter: send, Escape: cancel }[event.key];
        if (pressed) (event.preventDefault(), pressed.click());
      });
      fill(this.#request, box, h("div.row.end", cancel, send));
      return box;
    };
    if (!this.#request.firstChild) (this.askAgain && inThisTab.get(key) ? edit : read)();
  }

  #showEnding() {
    const run = { ...this.run, ...(!(this.#isLast && this.askAgain) && { passed_over: true, can_resume: false }) };
    const isAnswered = run.status === "success";
    const hadFocus = this.#ending.contains(document.activeElement);
    const goOn = async (route, body) => {
      await api.post(`${runPath(this.runId)}/${route}`, { ...body, ...this.settings.asSent });
      this.#follow(true);
      document.querySelector(".composer textarea").focus({ preventScroll: true });
    };
    if (run.answer) this.#answer.show(run.answer, (element) => linkFigures(element, run));
    fill(this.#ending, isAnswered ? evidenceOf(run) : null, endingOf(run, goOn), outputsOf(run, () => this.reload()));
    fill(
      this.#footer,
      this.#isLast && this.askAgain && button(t("retry"), () => this.askAgain(run.request), "quiet"),
      isAnswered && copyButton(run.answer),
      h("a", { href: address("runs", this.runId) }, t("details")),
      h("small", [!run.live && t("notLive"), duration(run.seconds), run.live && tokens(run.usage)].filter(Boolean).join(" · ")),
    );
    if (hadFocus) this.#footer.firstChild.focus();
  }
}
