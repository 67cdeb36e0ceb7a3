// A query in the panel: its text, its result and the rows that it summed up.

import { api, download, runPath, urlOf } from "../api.js";
import { fill, h } from "../dom.js";
import { isNumber } from "../json.js";
import { language, t } from "../language.js";
import { said } from "../messages.js";
import { button, code, labelled } from "../parts.js";
import { openFile } from "./file.js";
import { openPanel } from "./panel.js";

export function openQuery(runId, number, query) {
  const path = `${runPath(runId)}/evidence/${number}`;
  const section = (title, rows, behind) => [
    h(
      "div.row",
      h("h3", title),
      h("span.spacer"),
      ["csv", "xlsx"].map((format) => button(`↓ ${format}`, () => download(urlOf(`${path}/table`, { format, behind })), "quiet", `${t("download")}: ${title}, ${format}`)),
    ),
    sortable(rows),
    rows.has_more && h("small", t("firstRows", rows.rows.length)),
  ];
  return openPanel(query.paths.join(", "), async () => {
    const { result, behind, is_current: isCurrent } = await api.get(`${path}/rows`);
    return [
      labelled(t("query"), code(query.sql)),
      query.notes.map((note) => h("p.notice.warn", said(note))),
      !isCurrent && h("p.notice.warn", t("rowsAsRecorded")),
      section(t("result"), result, false),
      behind && section(t("rowsBehind"), behind, true),
      h("div.row", query.paths.slice(0, 20).map((file) => button(file, () => openFile({ path: file }), "chip"))),
    ];
  });
}

function sortable({ columns, rows }) {
  const body = h("tbody");
  const show = (ordered) => fill(body, ordered.map((row) => h("tr", row.map((cell) => h(isNumber(cell) ? "td.right" : "td", `${cell ?? ""}`)))));
  const heading = (name, column) => {
    const sort = () => {
      const direction = cell.ariaSort === "ascending" ? -1 : 1;
      for (const other of headings) other.ariaSort = null;
      cell.ariaSort = direction > 0 ? "ascending" : "descending";
      show(rows.toSorted((a, b) => (a[column] === null) - (b[column] === null) || direction * compare(a[column], b[column])));
    };
    const cell = h(isNumber(rows[0]?.[column]) ? "th.right" : "th", { scope: "col" }, h("button.sort", { type: "button", onclick: sort }, name));
    return cell;
  };
  const headings = columns.map(heading);
  show(rows);
  return h("div.scrolls", { tabindex: 0 }, h("table", h("thead", h("tr", headings)), body));
}

function compare(a, b) {
  return (isNumber(a) && isNumber(b) && a - b) || `${a}`.localeCompare(`${b}`, language, { numeric: true });
}
