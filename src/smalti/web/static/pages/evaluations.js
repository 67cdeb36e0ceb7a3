// The results of `smalti eval`. A bar leads to its tasks, and a task to its run.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { duration, number, t, when } from "../language.js";
import { address, button, code, empty, figures, listAndDetail, listed, setAddress, table } from "../parts.js";

const COLOURS = 6;
const MOST_ROWS = 300;
const GROUPINGS = {
  model: (task) => [task.model],
  strategy: (task) => [task.strategy],
  toolCalled: (task) => (task.tools.length ? task.tools : [t("noTool")]),
  kind: (task) => [task.kind],
  level: (task) => [task.level],
  language: (task) => [task.language],
};
const OF_CONTENDERS = ["model", "strategy"];

export async function evaluationsPage({ chosen, more: [asked = ""] }) {
  const reports = await api.get("/evaluations", { limit: 1000 });
  if (!reports.length && !chosen) return empty(t("noEvaluations"), h("p", t("noEvaluationsMore")), code("smalti eval tasks.jsonl -m smol"));
  const report = chosen ? reports.find(({ id }) => id === chosen) : reports[0];
  const score = ({ results }) => results.map((result) => `${result.solved}/${result.total}`).join(", ");
  const row = (each) => listed(["evaluations", each.id], each === report, each.name, `${when(each.finished_at)} · ${score(each)}`);
  const detail = report ? reportDetail(report, reports, new URLSearchParams(asked)) : empty(t("cannotShow"), h("p", t("noSuchAddress")));
  return listAndDetail("evaluations", chosen, h("ul.list", reports.map(row)), detail);
}

/** `view` is kept in the address, so that Back returns to it. */
function reportDetail(report, reports, view) {
  const tasksOf = ({ name, results }) => JSON.stringify([name, [...new Set(results.flatMap(({ tasks }) => tasks.map(({ task }) => task)))].sort()]);
  const others = reports.filter((other) => other !== report && other.name === report.name && tasksOf(other) === tasksOf(report));
  const note = (name, value) => {
    value ? view.set(name, value) : view.delete(name);
    setAddress("evaluations", report.id, view.toString());
  };
  const together = h("input", { type: "checkbox", checked: view.has("together"), onchange: () => (note("together", together.checked), show()) });
  const charts = h("div.stack");
  const show = () => fill(charts, results(together.checked ? [report, ...others] : [report], view.get("bar"), (bar) => note("bar", bar)));
  show();
  return h("div.stack.wide", h("h1", report.name), others.length > 0 && h("label.check", together, t("withOthers", others.length)), charts);
}

function results(reports, chosenBar, onBar) {
  const tasks = reports.flatMap((report) =>
    report.results.flatMap(({ model, calling, live, tasks }) => {
      const about = { model: live ? model : `${model} (${t("notLive")})`, strategy: calling ?? "auto" };
      return tasks.map((task) => ({ ...task, ...about, contender: `${about.model} · ${about.strategy}` }));
    }),
  );
  const contenders = [...new Set(tasks.map((task) => task.contender))];
  const solved = tasks.filter((task) => task.solved).length;
  const seconds = tasks.reduce((sum, task) => sum + task.seconds, 0);
  const list = h("div.stack", { tabindex: -1 }, taskList(t("allTasks"), tasks));
  const narrow = (title, picked) => fill(list, taskList(title, picked, () => pick("", t("allTasks"), tasks)));
  const pick = (bar, title, picked) => {
    onBar(bar);
    narrow(title, picked).focus();
    list.scrollIntoView({ block: "start" });
  };
  const offer = (bar, title, picked) => (bar === chosenBar && narrow(title, picked), () => pick(bar, title, picked));
  const key = (name, position) => h("span.key", h(`span.swatch.series-${position % COLOURS}`), name);
  return [
    figures([
      [t("solved"), `${solved} / ${tasks.length}`],
      [t("took"), duration(seconds)],
      [t("perSolved"), solved ? duration(seconds / solved) : "–"],
      [t("tokensWritten"), number(tasks.reduce((sum, task) => sum + task.usage.completion_tokens, 0))],
    ]),
    contenders.length > 1 && h("div.row", contenders.map(key)),
    h("div.charts", Object.keys(GROUPINGS).map((grouping) => chart(grouping, tasks, contenders, offer))),
    list,
  ];
}

function chart(grouping, tasks, contenders, offer) {
  const groupsOf = GROUPINGS[grouping];
  const bar = (title, members, colour) => {
    const solved = members.filter((task) => task.solved).length;
    const attributes = { type: "button", "aria-label": `${title}: ${solved}/${members.length}`, onclick: offer(`${grouping} ${title}`, title, members) };
    const filled = h(`span.bar.${colour}`, { style: { width: `${(solved / members.length) * 100}%` } });
    return members.length > 0 && h("button.score", attributes, h("span.track", filled), h("small", `${solved}/${members.length}`));
  };
  const group = (name) => {
    const members = tasks.filter((task) => groupsOf(task).includes(name));
    const ofContender = (contender, position) =>
      bar(`${name} · ${contender}`, members.filter((task) => task.contender === contender), `series-${position % COLOURS}`);
    const isWhole = OF_CONTENDERS.includes(grouping) || contenders.length === 1;
    const bars = isWhole ? bar(name, members, contenders.length === 1 ? "series-0" : "whole") : contenders.map(ofContender);
    return h("div.group", h("span", { title: name }, name || "–"), h("div", bars));
  };
  return h("section.card.chart", h("h2", t(`by_${grouping}`)), [...new Set(tasks.flatMap(groupsOf))].map(group));
}

function taskList(title, tasks, showAll) {
  const missedFirst = tasks.toSorted((a, b) => a.solved - b.solved).slice(0, MOST_ROWS);
  const row = (task) => [
    h(`span.badge.${task.solved ? "good" : "bad"}`, t(task.solved ? "solved" : "missed")),
    h("a.unbroken", { href: address("runs", task.run_id), title: task.contender }, task.task),
    task.model,
    task.strategy,
    h("span.clipped", task.prompt),
    h("span.clipped", task.answer || t(task.status)),
    h("span.clipped", task.expected || "–"),
    duration(task.seconds),
    number(task.usage.prompt_tokens - task.usage.cached_tokens),
    number(task.usage.completion_tokens),
  ];
  return [
    h("div.row", h("h2", title), showAll && title !== t("allTasks") && button(t("allTasks"), showAll, "quiet")),
    table(["result", "task", "model", "strategy", "request", "answer", "expected", "took", "tokensRead", "tokensWritten"].map((key) => t(key)), missedFirst.map(row)),
    tasks.length > MOST_ROWS && h("small", t("firstOf", MOST_ROWS, tasks.length)),
  ];
}
