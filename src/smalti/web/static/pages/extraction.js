// One extraction: its rows as they arrive, and a cell beside its source.

import { api, download, poll, urlOf } from "../api.js";
import { askUser } from "../dialog.js";
import { fill, h } from "../dom.js";
import { inThisTab } from "../kept.js";
import { number, t } from "../language.js";
import { PagedList } from "../lists.js";
import { said, saidAsError } from "../messages.js";
import { address, badge, button, field, onEnter } from "../parts.js";
import { openFile } from "../viewer/file.js";
import { closePanel } from "../viewer/panel.js";

const POLL_MS = 800;
const GOING = ["running", "stopping"];

export async function extractionDetail(id, signal, onDeleted) {
  const path = `/extractions/${id}`;
  const first = await api.get(path);
  const progress = h("div.stack", { role: "status" });
  const files = new PagedList({
    element: h("tbody"),
    load: (page) => api.get(`${path}/rows`, page),
    key: ({ file }) => file,
    cursor: ({ file }) => file,
    none: () => t("noRowsYet"),
    row: (found) => found.rows.map((_, row) => tableRow(found, row, first.fields, (column) => check(found, row, column))),
  });
  const check = (found, row, column) => {
    const save = async (value, before) => {
      const cell = { file: found.file, row, field: column.name, value, before };
      files.replace(found.file, await api.put(`${path}/cell`, cell).catch((error) => files.refresh().then(() => Promise.reject(error))));
      closePanel();
      files.element.querySelector(`[data-cell="${CSS.escape(cellKey(found, row, column))}"]`)?.focus();
    };
    return openFile({ path: found.file }, found.rows[row].cells[column.name].quote ?? {}, cellEditor(`${id} ${cellKey(found, row, column)}`, found.rows[row], column, save));
  };
  let last;
  const show = async (state) => {
    if (last !== (last = JSON.stringify(state))) {
      const act = (route) => () => api.post(`${path}/${route}`).then(follow);
      fill(progress, progressOf(state, act));
      await files.refresh();
    }
    return !GOING.includes(state.status);
  };
  let isFollowing = false;
  const follow = async () => {
    if ((await show(await api.get(path))) || isFollowing) return;
    isFollowing = true;
    poll(signal, POLL_MS, async () => show(await api.get(path))).finally(() => (isFollowing = false));
  };
  const remove = async () => {
    if (!(await askUser(t("deleteExtraction"), h("p", t("deleteExtractionMore")), { delete: "danger" }))) return;
    await api.delete(path);
    onDeleted();
    location.hash = address("extract");
  };
  await follow();
  const downloads = ["xlsx", "csv", "jsonl"].map((format) => button(`↓ ${format}`, () => download(urlOf(`${path}/table`, { format })), "", `${t("download")} ${format}`));
  const head = h("thead", h("tr", [t("file"), ...first.fields.map(({ name }) => name)].map((name) => h("th", { scope: "col" }, name))));
  return h(
    "div.stack.wide",
    h("div.row", h("h1.clipped", first.paths.join(", ")), h("span.spacer"), downloads, button(t("delete"), remove, "quiet")),
    progress,
    h("div.scrolls", h("table.cells", head, files.element)),
    h("small", t("cellsMore")),
  );
}

const cellKey = ({ file }, row, column) => JSON.stringify([file, row, column.name]);

function progressOf({ status, done, total, error }, act) {
  const count = t("filesRead", number(done), number(total));
  const action = status === "running" ? button(t("stop"), act("stop"), "danger") : status !== "stopping" && button(t(status === "success" ? "readNew" : "resume"), act("resume"));
  return [
    h("div.row", badge(status), h("span", count), action),
    GOING.includes(status) && h("progress", { max: total || 1, value: done, "aria-label": count }),
    error && h("p.notice.bad", saidAsError(error)),
  ];
}

function tableRow(found, row, fields, check) {
  const { cells, doubts } = found.rows[row];
  const cell = (column) => {
    const [{ value, corrected }, doubt] = [cells[column.name], doubts[column.name]];
    const sign = doubt ? h("span.sign", { title: said(doubt) }, t("doubtful")) : corrected && h("span.sign", t("correctedSign"));
    const opener = button([value ?? "–", sign], () => check(column), "cell");
    opener.dataset.cell = cellKey(found, row, column);
    return h(`td.${doubt ? "doubtful" : ""}.${column.type === "number" ? "right" : ""}`, opener);
  };
  return h("tr", h("th", { scope: "row" }, found.file, found.error && !row && h("small.problem", said(found.error))), fields.map(cell));
}

function cellEditor(key, { cells, doubts }, column, save) {
  const { value, written } = cells[column.name];
  const input = inThisTab.typedIn(key, h("input", { type: column.type === "date" ? "date" : "text", value: value ?? "" }));
  const confirm = button(t("save"), () => input.reportValidity() && save(input.value, value).then(() => inThisTab.delete(key)), "primary");
  return h(
    "div.card.stack.editor",
    doubts[column.name] && h("p.notice.warn", said(doubts[column.name])),
    h("div.row.bottom", onEnter(field(column.name, input), confirm), confirm),
    written && h("small", t("asWritten", written)),
  );
}
