// A file in the panel: its drawn pages, its rows or its text, with the quoted place marked.

import { api, download, urlOf } from "../api.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { button, select } from "../parts.js";
import { openPanel, showIn } from "./panel.js";

const locationOf = ({ path, outputs, version, staged }) => ({ path, outputs, version, staged });

export const pictureUrl = (file, page) => urlOf("/files/picture", { ...locationOf(file), page });
export const downloadFile = (file) => download(urlOf("/files/content", locationOf(file)));

/** `quote` has `text`, and perhaps a `page`, `line` or `box`. `above` is shown over the file. */
export function openFile(file, quote = {}, above = null) {
  const { text = "", page, line, box } = quote;
  const content = h("div.stack");
  const wanted = { ...locationOf(file), quote: text, page, line, box };
  const show = (changes) => showIn(content, () => preview({ ...wanted, ...changes }, changes, show));
  const load = async () => (await show(), [above, content]);
  return openPanel(file.path, load, button(t("download"), () => downloadFile(file), "quiet"));
}

async function preview(wanted, changes, show) {
  const shown = await api.post("/files/preview", wanted);
  const isMissing = wanted.quote && !changes && !shown.has_quote;
  return [
    isMissing && h("p.notice.warn", t("quoteMissing"), " ", h("q", wanted.quote)),
    KINDS[shown.kind](shown, wanted, (more) => show({ ...changes, ...more })),
  ];
}

function pager(label, previous, next) {
  const turn = (sign, name, action) => h("button.quiet", { type: "button", "aria-label": t(name), disabled: !action, onclick: action }, sign);
  return (previous || next) && h("div.row.pager", turn("‹", "previous", previous), h("small", label), turn("›", "next", next));
}

function partPager({ previous, next }, label, show) {
  const to = (start) => (start === null ? null : () => show({ start }));
  return pager(label, to(previous), to(next));
}

function pages({ page, count, boxes }, wanted, show) {
  const percent = (share) => `${share * 100}%`;
  const mark = ([left, top, right, bottom]) =>
    h("span.marked", { style: { left: percent(left), top: percent(top), width: percent(right - left), height: percent(bottom - top) } });
  const alt = [t("pageOf", page, count), boxes.length && wanted.quote].filter(Boolean).join(": ");
  const picture = h("img", { src: pictureUrl(wanted, page), alt });
  const sheet = h("div.paper", picture, boxes.map(mark));
  picture.addEventListener("load", () => sheet.querySelector(".marked")?.scrollIntoView({ block: "center" }));
  const to = (other) => (other >= 1 && other <= count ? () => show({ page: other }) : null);
  return [pager(t("pageOf", page, count), to(page - 1), to(page + 1)), sheet];
}

function text(shown, _, show) {
  return [partPager(shown, t("longFile"), show), h("div.as-typed.document", shown.before, shown.marked && h("mark", shown.marked), shown.after)];
}

function sheet(shown, _, show) {
  const { rows, start, sheets } = shown;
  const width = Math.max(...rows.map((row) => row.length));
  const row = (cells, place) =>
    h(
      `tr.${shown.marked.includes(start + place) ? "marked" : ""}`,
      h("th", { scope: "row" }, start + place + 1),
      Array.from({ length: width }, (_, column) => h("td", cells[column] ?? "")),
    );
  const onchange = ({ target }) => show({ sheet: target.value, start: 0 });
  return [
    sheets.length > 1 && select(sheets, shown.sheet, undefined, { "aria-label": t("sheet"), onchange }),
    partPager(shown, t("rowsFromTo", start + 1, start + rows.length), show),
    h("div.scrolls", { tabindex: 0 }, h("table.grid", h("tbody", rows.map(row)))),
  ];
}

const KINDS = { pages, text, sheet, drawing: (_, wanted) => h("div.paper", h("img", { src: pictureUrl(wanted), alt: wanted.path })) };
