// What stands under an answer: how far it can be trusted, and its sources.

import { h } from "../dom.js";
import { t } from "../language.js";

const DESCRIPTIONS = {
  quote: ({ path, page, line, text }) => [h("b", path, page ? ` · ${t("atPage", page)}` : line ? ` · ${t("atLine", line)}` : ""), " ", h("q", text)],
  query: ({ paths, sql, rows, notes }) => [h("b", paths.join(", ")), " ", h("code", sql), ` = ${rows.map((row) => row.join(", ")).join("; ")} `, notes.join(" ")],
  calculation: ({ expression, result }) => h("code", `${expression} = ${result}`),
  file: ({ path, read_back }) => [h("b", path), ` ${read_back}`],
  test: ({ command, passed }) => [h("code", command), passed ? " ✓" : " ✗"],
  call: ({ name }) => h("code", `${name}()`),
};

export function evidenceOf({ assurance, evidence }) {
  const items = evidence.map((item) => h("li", DESCRIPTIONS[item.kind]?.(item)));
  return h(`div.evidence.${assurance}`, h("strong", t(assurance)), items.length > 0 && h("ul", items));
}
