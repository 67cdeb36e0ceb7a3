// A run's requests and calls on one axis of time. Each opens to what went in and what came out.

import { api, runPath } from "../api.js";
import { fill, h } from "../dom.js";
import { duration, t, tokens } from "../language.js";
import { badge, callDetails, callText, code, json, labelled, outcomeOf } from "../parts.js";

export class TimelineChart {
  element = h("div.card.timeline");
  #rows = [];

  /** A span that has not changed keeps its row, so one that is being read stays as it is. */
  show({ spans, sub_runs: subRuns }) {
    const whole = spans.reduce((end, span) => Math.max(end, span.start + span.seconds), 0.001);
    spans.forEach((span, position) => {
      const [old, signature] = [this.#rows[position], JSON.stringify(span)];
      if (old?.signature !== signature) {
        const isNewSubRun = span.run_id in subRuns && span.run_id !== spans[position - 1]?.run_id;
        const element = h("div", isNewSubRun && h("p.sub-heading", `↳ ${subRuns[span.run_id]}`), row(span, old?.element.lastChild.open));
        old ? old.element.replaceWith(element) : this.element.append(element);
        this.#rows[position] = { signature, element };
      }
      const place = { marginLeft: `${Math.min((span.start / whole) * 100, 99)}%`, width: `${(span.seconds / whole) * 100}%` };
      Object.assign(this.#rows[position].element.querySelector(".bar").style, place);
    });
    return this.element;
  }
}

function row(span, open = false) {
  const isCall = span.kind === "tool";
  const status = span.result ? outcomeOf(span.result) : span.status;
  const indent = { paddingLeft: `${span.run_id.split("+").length - 1}rem` };
  const body = h("div.stack");
  const element = h(
    "details.span",
    { open },
    h(
      "summary",
      h(
        "span.name",
        { style: indent },
        h("b", isCall ? span.call.name : t("model")),
        status !== "success" && badge(status),
        h("code", isCall ? callText(span.call) : span.raw.slice(0, 200)),
      ),
      h("span.track", h(`span.bar.${span.kind}.${status}`)),
      h("small", duration(span.seconds)),
    ),
    body,
  );
  const describe = async () => fill(body, isCall ? callParts(span) : await replyParts(span));
  element.addEventListener("toggle", describe, { once: true });
  return element;
}

function callParts({ call, result }) {
  return [callDetails(call, result), result && h("details", h("summary", "SkillResult"), json(result.result))];
}

async function replyParts(span) {
  const prompt = span.prompt && (await api.get(`${runPath(span.run_id)}/prompts/${span.prompt}`));
  const written = ({ role, content, ...others }) => [
    h("span.role", `${role}\n`),
    typeof content === "string" ? content : JSON.stringify(content),
    Object.keys(others).length ? `\n${JSON.stringify(others)}\n\n` : "\n\n",
  ];
  const shown = prompt && code(prompt.messages.map(written));
  requestAnimationFrame(() => shown?.scrollTo(0, shown.scrollHeight)); // what is new is at the end
  return [
    h("small", tokens(span.usage)),
    span.reason && h("p.notice.warn", span.reason),
    labelled(t("rawReply"), code(span.raw)),
    shown && labelled(t("prompt"), shown),
    prompt?.tools.length ? h("details", h("summary", t("offeredTools")), json(prompt.tools)) : null,
    prompt?.grammar && h("details", h("summary", t("grammar")), code(prompt.grammar)),
  ];
}
