// One request and all that follows from it. It is drawn from the run's events alone, live or after a reload.

import { api, followRun, runPath } from "../api.js";
import { fill, h } from "../dom.js";
import { duration, t, tokens } from "../language.js";
import { Markdown } from "../markdown.js";
import { address, badge, button, callText, fileLinks } from "../parts.js";
import { approvalCard } from "./approval.js";
import { evidenceOf } from "./evidence.js";
import { Steps } from "./steps.js";

const RETRY_MS = 1500;

export class Turn {
  #steps = h("div");
  #ending = h("div.stack", { "aria-live": "polite" });
  #isLast = true;
  #run = null;

  constructor(runId, signal, { retry, onBusy }) {
    Object.assign(this, { runId, signal, retry, onBusy });
    this.element = h("article.turn", this.#steps, this.#ending);
    this.#follow();
  }

  /** A later turn has begun, so this one can no longer be changed. */
  retire() {
    this.#isLast = false;
    if (this.#run) this.#showEnding();
  }

  async #follow() {
    this.#run = null;
    this.onBusy(true);
    fill(this.#ending, h("p.working", t("working")));
    while (!this.signal.aborted && (document.hidden || !(await this.#followOnce()))) {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  /** Whether there is no more to wait for. */
  async #followOnce() {
    let steps;
    // A browser has six connections to a host, so a hidden tab gives up its own.
    const hiding = new AbortController();
    const signal = AbortSignal.any([this.signal, hiding.signal]);
    document.addEventListener("visibilitychange", () => document.hidden && hiding.abort(), { signal });
    const begin = () => {
      fill(this.#steps, (steps = new Steps(this.runId)).element);
      fill(this.#ending, h("p.working", t("working")));
    };
    try {
      await followRun(this.runId, signal, begin, (event) => steps.apply(event));
      const run = await api.get(runPath(this.runId));
      if (run.status === "running") return false; // another process drives it
      steps.rest();
      this.#run = run;
      this.#showEnding();
    } catch (error) {
      if (signal.aborted) return false;
      if (error.status === undefined) throw error;
      fill(this.#ending, h("p.notice.warn", error.status ? error.message : t("reconnecting")));
      if (!error.status) return false;
    } finally {
      hiding.abort();
    }
    if (this.#isLast) this.onBusy(false);
    return true;
  }

  #showEnding() {
    const run = this.#run;
    const [isAnswered, waits] = [run.status === "success", this.#isLast && run.can_resume && run.pending];
    const goOn = (route, body) => api.post(`${runPath(this.runId)}/${route}`, body).then(() => this.#follow());
    const cause = run.status === "unfinished" ? t("cutOff") : !["interrupted", "waiting_for_approval"].includes(run.status) && run.error;
    fill(
      this.#ending,
      !isAnswered && run.answer && new Markdown(run.answer).element,
      isAnswered && evidenceOf(run),
      waits && approvalCard(run.pending, (decision) => goOn("approval", decision)),
      !isAnswered && !waits && h("p.stopped", badge(run.status), cause),
      run.unknown_outcomes.map((call) => h("p.notice.warn", t("unknownOutcome", `${call.name}(${callText(call)})`))),
      run.files.length > 0 && fileLinks(run.files),
      h(
        "footer.row",
        this.#isLast && run.can_resume && !waits && button(t("resume"), () => goOn("resume"), "primary"),
        this.#isLast && button(t("retry"), () => this.retry(run.request), "quiet"),
        isAnswered && navigator.clipboard && button(t("copy"), () => navigator.clipboard.writeText(run.answer), "quiet"),
        h("a", { href: address("runs", this.runId) }, t("details")),
        h("small", [!run.live && t("notLive"), duration(run.seconds), run.live && tokens(run.usage)].filter(Boolean).join(" · ")),
      ),
    );
  }
}
