// Draws a run's events: the reply as it grows, and folded beneath it the calls and the runs inside it.

import { fill, h } from "../dom.js";
import { t } from "../language.js";
import { Markdown } from "../markdown.js";
import { badge, callDetails, callText, callTime, outcomeOf } from "../parts.js";
import { Checklist } from "./checklist.js";

export class Steps {
  #list = h("div.steps");
  #summary = h("summary", t("steps"));
  #calls = new Map();
  #below = new Map();
  #plan = new Checklist(t("plan"));
  #todos = new Checklist(t("todos"));

  /** A run inside another has no `answer` of its own, and nothing of it is folded. */
  constructor(runId, { answer, onRequest, isOpen = false } = {}) {
    Object.assign(this, { runId, onRequest, answer: answer ?? new Markdown() });
    this.answer.show("");
    const shown = answer ? h("details.folded", { open: isOpen }, this.#summary, this.#list) : [this.#list, this.answer.element];
    this.element = h("div.work", shown);
  }

  apply(event) {
    switch (event.type) {
      case "run_started":
        return this.onRequest && this.#showOpening(event.messages);
      case "text_delta":
        return this.answer.show(this.answer.text + event.text);
      case "model_replied":
        return this.#showReply(event.message);
      case "reply_discarded":
        this.answer.show("");
        return this.#showDiscarded(event.reason);
      case "run_resumed":
        return this.answer.show("");
      case "run_ended":
        return this.answer.show(event.answer || (event.partial_reply ?? ""));
      case "context_compacted":
        return this.#list.append(h("p.remark", t("compacted")));
      case "tool_started":
        return this.#showCall(event.call);
      case "tool_finished":
        return this.#showResult(event.message);
      case "plan_made":
        this.element.prepend(this.#plan.element);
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
    const place = messages.findLastIndex(({ role, note }) => role === "user" && !note);
    const before = messages[place - 1];
    this.onRequest(messages[place].content);
    if (before?.note && before.content.startsWith("<memory>")) {
      const lines = before.content.split("\n").slice(2, -1);
      const list = h("ul", lines.map((line) => h("li", line)));
      this.#list.append(h("details.remark", h("summary", t("recalled", lines.length)), list));
    }
  }

  /** Text that comes with a call is only a remark on the way. */
  #showReply({ content, tool_calls: calls }) {
    this.answer.show(calls.length ? "" : content);
    if (calls.length && content) this.#list.append(new Markdown(content).element);
  }

  /** Tries in a row share one line. */
  #showDiscarded(reason) {
    const last = this.#list.lastElementChild;
    const tries = last?.matches(".tries") ? last : this.#list.appendChild(h("details.remark.tries", h("summary"), h("ul")));
    tries.lastChild.append(h("li", reason));
    fill(tries.firstChild, t("rewritten", tries.lastChild.children.length));
  }

  #showCall(call, message) {
    if (!this.#calls.has(call.id)) this.#calls.set(call.id, { call, card: this.#list.appendChild(h("details.call")) });
    const outcome = message && outcomeOf(message);
    const state = message ? [outcome === "success" ? h("span.tick", "✓") : badge(outcome), h("small", callTime(message))] : h("span.spinner");
    this.#calls.get(call.id).outcome = outcome;
    this.#summarise();
    const isRepaired = message?.repairs.length > 0;
    fill(
      this.#calls.get(call.id).card,
      h("summary", h("b", call.name), h("code", callText(call)), isRepaired && h("span.badge.warn", t("repaired")), state, message && h("span.gist", message.view.slice(0, 200))),
      h("div.stack", callDetails(call, message)),
    );
  }

  #summarise() {
    const calls = [...this.#calls.values()];
    const troubles = new Set(calls.map(({ outcome }) => outcome).filter((outcome) => outcome && outcome !== "success"));
    fill(this.#summary, t("steps"), h("code", [...new Set(calls.map(({ call }) => call.name))].join(", ")), [...troubles].map(badge));
  }

  #showResult(message) {
    const { call } = this.#calls.get(message.tool_call_id);
    this.#showCall(call, message);
    const open = call.name === "todo" && message.result.output?.open;
    if (open) {
      for (const number of this.#todos.keys()) this.#todos.set(number, null, "success");
      for (const [number, text] of Object.entries(open)) this.#todos.set(number, text, "open");
      this.element.prepend(this.#todos.element);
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
      const steps = new Steps(runId);
      this.#below.set(runId, steps);
      if (this.#plan.has(name)) this.#plan.set(name, null, "running");
      if (!name.endsWith(".plan")) {
        const title = this.#plan.has(name) ? t("step", name) : t("subAgent");
        const request = event.messages?.at(-1).content ?? "";
        this.#list.append(h("details.sub-run", { open: true }, h("summary", h("b", title), h("span", request)), steps.element));
      }
    }
    return this.#below.get(runId);
  }
}
