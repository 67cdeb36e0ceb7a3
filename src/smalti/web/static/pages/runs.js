// Every run, and one in full.

import { api, poll, runPath } from "../api.js";
import { endingOf } from "../chat/ending.js";
import { evidenceOf } from "../chat/evidence.js";
import { outputsOf } from "../chat/outputs.js";
import { fill, h } from "../dom.js";
import { inThisTab } from "../kept.js";
import { duration, number, t, when } from "../language.js";
import { PagedList } from "../lists.js";
import { Markdown } from "../markdown.js";
import { said } from "../messages.js";
import { address, badge, button, empty, field, figures, labelled, listAndDetail, listed, searchBox, select, statusOf } from "../parts.js";
import { TimelineChart } from "./timeline.js";

const POLL_MS = 1500;
const STATUSES = `success running waiting_for_approval interrupted unfinished max_steps repeating unreadable_replies answer_cut_off
  invalid_output steps_failed context_overflow model_error storage_error internal_error calls_returned damaged`.split(/\s+/);
let shown;

const runs = new PagedList({
  load: (page) => api.get("/runs", { ...page, ...filter(), damaged: true }),
  key: (run) => run.run_id,
  state: (run) => run.run_id === shown,
  row: (run) => listed(["runs", run.run_id], run.run_id === shown, run.status === "damaged" ? said(run.title) : run.title, badge(statusOf(run)), when(run.started_at)),
});

function filter() {
  const [query, status, model, since, until] = ["search", "status", "model", "since", "until"].map((name) => inThisTab.get(`run ${name}`, ""));
  const midnight = (day, daysLater) => {
    const time = new Date(`${day}T00:00`);
    return time.setDate(time.getDate() + daysLater) > 0 ? time.toISOString() : "";
  };
  return { query, status, model, since: midnight(since, 0), until: midnight(until, 1) };
}

export async function runsPage({ chosen, signal }) {
  await runs.refresh();
  shown = chosen || runs.items[0]?.run_id;
  runs.draw();
  poll(signal, 2 * POLL_MS, () => runs.refresh());
  const unreadable = (error) => (error.status ? empty(t("cannotShow"), h("p", error.message)) : Promise.reject(error));
  const detail = shown ? await runDetail(shown, signal).catch(unreadable) : empty(t("noRuns"), h("a", { href: address("chat") }, t("newChat")));
  return listAndDetail("runs", chosen, [await filters(), runs.element], detail);
}

async function filters() {
  const control = (name, element) => {
    inThisTab.typedIn(`run ${name}`, element).addEventListener("input", () => runs.reset());
    return field(t(name), element);
  };
  const choice = (values, label) => select(["", ...values], "", (value) => (value ? label(value) : t("all")));
  const { query, ...others } = filter();
  return [
    searchBox("run search", t("searchRuns"), () => runs.reset()),
    h(
      "details.filters",
      { open: Object.values(others).some(Boolean) },
      h("summary", t("filters")),
      h(
        "div.stack",
        control("status", choice(STATUSES, t)),
        control("model", choice(new Set([...(await api.get("/run-models")), others.model].filter(Boolean)), String)),
        ["since", "until"].map((name) => control(name, h("input", { type: "date", max: "2999-12-31" }))),
      ),
    ),
  ];
}

async function runDetail(runId, signal) {
  const [chart, above, below] = [new TimelineChart(), h("div.stack"), h("div.stack")];
  let last;
  const show = async () => {
    const [run, timeline] = await Promise.all([api.get(runPath(runId)), api.get(`${runPath(runId)}/timeline`)]);
    chart.show(timeline);
    if (last !== (last = JSON.stringify(run))) {
      const goOn = (route, body) => api.post(`${runPath(runId)}/${route}`, body).then(show);
      fill(above, heading(run, goOn), endingOf(run, goOn), costs(run, timeline));
      const answer = run.answer && labelled(t("answer"), h("div.card.stack", new Markdown(run.answer).element, run.status === "success" && evidenceOf(run)));
      fill(below, answer, outputsOf(run, show));
    }
    return run.status === "success";
  };
  if (!(await show())) poll(signal, POLL_MS, show);
  return h("div.stack.wide", above, below, labelled(t("timeline"), chart.element));
}

function heading(run, goOn) {
  const about = [when(run.started_at), run.model, run.calling, !run.live && t("notLive"), run.run_id];
  return [
    h("h1.as-typed", run.title),
    h(
      "div.row",
      ["success", "running"].includes(run.status) && badge(run.status),
      h("small", about.filter(Boolean).join(" · ")),
      h("span.spacer"),
      run.conversation && h("a.button", { href: address("chat", run.conversation) }, t("openChat")),
      run.can_stop && button(t("stop"), () => goOn("stop"), "danger"),
    ),
    run.status === "running" && !run.can_stop && h("p.remark", t("stopElsewhere")),
    !run.is_here && h("p.remark", t("ofWorkspace", run.workspace)),
  ];
}

function costs({ usage }, timeline) {
  return figures([
    [t("inModel"), duration(timeline.model_seconds)],
    [t("inTools"), duration(timeline.tool_seconds)],
    [t("tokensRead"), number(usage.prompt_tokens - usage.cached_tokens)],
    [t("tokensCached"), number(usage.cached_tokens)],
    [t("tokensWritten"), number(usage.completion_tokens)],
  ]);
}
