// Any tool, tried by hand.

import { api } from "../api.js";
import { fileChips } from "../chat/outputs.js";
import { fill, h } from "../dom.js";
import { duration, number, t, when } from "../language.js";
import { badge, button, callText, callTime, code, empty, json, labelled, listAndDetail, listed, onEnter, outcomeOf, table } from "../parts.js";
import { ArgumentsEditor } from "./arguments.js";

export async function skillsPage({ chosen }) {
  const [tools, broken] = await Promise.all([api.get("/tools"), api.get("/tool-problems")]);
  const shown = chosen || tools[0]?.name;
  const tool = tools.find(({ name }) => name === shown);
  const rows = [
    Object.keys(broken).map((name) => listed(["skills", name], name === shown, name, badge("broken"))),
    tools.map(({ name, description }) => listed(["skills", name], name === shown, name, description)),
  ];
  const problem = Object.hasOwn(broken, shown) ? broken[shown] : t("noSuchAddress");
  return listAndDetail("skills", chosen, h("ul.list", rows), tool ? await toolDetail(tool) : empty(t("cannotShow"), h("p.as-typed", problem)));
}

async function toolDetail(tool) {
  const path = `/tools/${encodeURIComponent(tool.name)}`;
  const samples = await api.get(`${path}/samples`);
  const editor = new ArgumentsEditor(tool.parameters, samples.normal, `arguments of ${tool.name}`);
  const outcome = h("div.card.stack.outcome", { "aria-live": "polite" }, h("small", t("noResultYet")));
  const record = h("div.stack");
  const showRecord = async () => fill(record, await logAndStatistics(showRecord));
  const run = async () => {
    const args = editor.read();
    if (!args) return;
    fill(outcome, outcomeParts(await api.post(path, args)));
    outcome.firstChild.scrollIntoView({ block: "nearest" });
    await showRecord();
  };
  const runButton = button(t("run"), run, "primary");
  const load = (args) => () => (editor.load(args), editor.keep());
  await showRecord();
  return h(
    "div.stack.wide",
    h("div.row", h("h1", tool.name), !tool.read_only && h("span.badge.warn", t("changesThings"))),
    h("p", tool.description),
    h(
      "div.pair",
      h(
        "div.card.stack",
        h(
          "div.row",
          button(t("normalSample"), load(samples.normal)),
          button(t("errorSample"), load(samples.error)),
          h("span.spacer"),
          editor.switcher,
        ),
        onEnter(editor.element, runButton),
        h("div.row", runButton),
      ),
      outcome,
    ),
    record,
  );
}

function outcomeParts(message) {
  return [
    h("div.row", h("h2", "SkillResult"), badge(outcomeOf(message)), h("small", callTime(message))),
    fileChips(message.files),
    json(message.result),
    message.repairs.length > 0 && labelled(t("repairs"), h("ul", message.repairs.map((line) => h("li", line)))),
    labelled(t("modelReads"), code(message.view)),
  ];
}

async function logAndStatistics(showAgain) {
  const [{ calls, statistics }, ofRuns] = await Promise.all([api.get("/tool-log"), api.get("/tool-statistics")]);
  const logRow = ({ at, message }) => [
    when(at * 1000),
    message.result.skill_name,
    badge(outcomeOf(message)),
    callTime(message),
    h("details", h("summary", h("code", callText({ args: message.result.input }) || "{}")), json(message.result)),
  ];
  const clear = button(t("clear"), () => api.delete("/tool-log").then(showAgain), "quiet");
  return [
    h("div.row", h("h2", t("log")), calls.length > 0 && clear),
    calls.length ? table(["time", "tool", "status", "took", "arguments"].map((key) => t(key)), calls.map(logRow)) : h("small", t("emptyLog")),
    statisticsTable(t("statisticsByHand"), statistics),
    statisticsTable(t("statisticsOfRuns"), ofRuns),
  ];
}

function statisticsTable(title, { overall, by_tool: byTool }) {
  const row = ([name, counted]) => [
    name,
    ...["total_calls", "error_count", "recovered_count", "cache_hit_count"].map((key) => number(counted[key])),
    ...["avg_latency_ms", "max_latency_ms"].map((key) => duration(counted[key] / 1000)),
  ];
  const headings = ["tool", "calls", "failed", "repaired", "cached", "mean", "longest"].map((key) => t(key));
  return overall.total_calls > 0 && [h("h2", title), table(headings, [...Object.entries(byTool), [t("all"), overall]].map(row))];
}
