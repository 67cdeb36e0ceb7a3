// Draws a run's events: the request, text, calls, and the runs inside it.

import { fill, h } from "../dom.js";
import { t } from "../language.js";
import { Markdown } from "../markdown.js";
import { badge, callDetails, callText, callTime } from "../parts.js";
import { Checklist } from "./checklist.js";

export class Steps {
  element = h("div.steps");
  #reply = null;
  #calls = new Map();
  #below = new Map();
  #plan = new Checklist(t("plan"));
  #todos = new Checklist(t("todos"));

  constructor(runId, isTop = true) {
    Object.assign(this, { runId, isTop });
  }

  apply(event) {
    switch (event.type) {
      case "run_started":
        return this.isTop && this.#showOpening(event.messages);
      case "text_delta":
        return this.#say((this.#reply?.text ?? "") + event.text);
      case "model_replied":
        if (event.message.content) this.#say(event.message.content);
        else this.#reply?.element.remove();
        return (this.#reply = null);
      case "reply_discarded":
        this.#voidReply();
        return this.#showDiscarded(event.reason);
      case "run_resumed":
        return this.#voidReply();
      case "context_compacted":
        return this.element.append(h("p.remark", t("compacted")));
      case "tool_started":
        return this.#showCall(event.call);
      case "tool_finished":
        return this.#showResult(event.message);
      case "plan_made":
        this.element.append(this.#plan.element);
        return this.#listSteps(event.plan.steps, "");
      case "step_ended":
        return this.#plan.set(event.step, event.task, event.status);
      case "sub_run_event":
        return this.#subRun(event).apply(event.event);
    }
  }

  /** The run has stopped, so nothing in it is at work any more. */
  rest() {
    this.element.classList.add("resting");
  }

  #showOpening(messages) {
    const [before, request] = messages.slice(-2);
    this.element.append(h("p.request.as-typed", request.content));
    if (before.note && before.content.startsWith("<memory>")) {
      const lines = before.content.split("\n").slice(2, -1);
      const list = h("ul", lines.map((line) => h("li", line)));
      this.element.append(h("details.remark", h("summary", t("recalled", lines.length)), list));
    }
  }

  #say(text) {
    if (!this.#reply) this.element.append((this.#reply = new Markdown()).element);
    this.#reply.show(text);
  }

  #voidReply() {
    this.#reply?.element.remove();
    this.#reply = null;
  }

  /** Tries in a row share one line. */
  #showDiscarded(reason) {
    const last = this.element.lastElementChild;
    const tries = last?.matches(".tries") ? last : this.element.appendChild(h("details.remark.tries", h("summary"), h("ul")));
    tries.lastChild.append(h("li", reason));
    fill(tries.firstChild, t("rewritten", tries.lastChild.children.length));
  }

  #showCall(call, message) {
    if (!this.#calls.has(call.id)) this.#calls.set(call.id, { call, card: this.element.appendChild(h("details.call")) });
    const state = message ? [message.result.error ? badge("error") : h("span.tick", "✓"), h("small", callTime(message))] : h("span.spinner");
    const isRepaired = message?.repairs.length > 0;
    fill(
      this.#calls.get(call.id).card,
      h("summary", h("b", call.name), h("code", callText(call)), isRepaired && h("span.badge.warn", t("repaired")), state, message && h("span.gist", message.view.slice(0, 200))),
      h("div.stack", callDetails(call, message)),
    );
  }

  #showResult(message) {
    const { call } = this.#calls.get(message.tool_call_id);
    this.#showCall(call, message);
    const open = call.name === "todo" && message.result.output?.open;
    if (open) {
      for (const number of this.#todos.keys()) this.#todos.set(number, null, "success");
      for (const [number, text] of Object.entries(open)) this.#todos.set(number, text, "open");
      this.element.append(this.#todos.element);
    }
  }

  #listSteps(steps, outer) {
    for (const step of steps) {
      this.#plan.set(outer + step.id, step.task ?? step.tool ?? step.id, "open");
      this.#listSteps(step.steps ?? [], `${outer}${step.id}.`);
    }
  }

  #subRun({ run_id: runId, event }) {
    if (!this.#below.has(runId)) {
      const name = runId.slice(this.runId.length + 1);
      const steps = new Steps(runId, false);
      this.#below.set(runId, steps);
      if (this.#plan.has(name)) this.#plan.set(name, null, "running");
      if (!name.endsWith(".plan")) {
        const title = this.#plan.has(name) ? t("step", name) : t("subAgent");
        const request = event.messages?.at(-1).content ?? "";
        this.element.append(h("details.sub-run", { open: true }, h("summary", h("b", title), h("span", request)), steps.element));
      }
    }
    return this.#below.get(runId);
  }
}
