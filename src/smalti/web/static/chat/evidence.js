// What stands under an answer: how far it can be trusted, and its sources, each of which opens.

import { h } from "../dom.js";
import { isNumber } from "../json.js";
import { t } from "../language.js";
import { button } from "../parts.js";
import { openFile } from "../viewer/file.js";
import { openQuery } from "../viewer/query.js";

const TONES = { checked: "good", unchecked: "warn", not_found: "bad", not_done: "bad" };
const MOST_UNFOLDED = 3;
const FIGURE = /((?<![\w.])\d(?:[\d,]*\d)?(?:\.\d+)?(?![\w]))/;

export function evidenceOf(run) {
  const { assurance, evidence } = run;
  const isNearest = assurance === "not_found" && evidence.length > 0;
  const items = evidence.map((item, number) => h("li", source(item, number, run)));
  const rest = items.slice(MOST_UNFOLDED);
  return h(
    `div.evidence.${assurance}`,
    h("p.verdict", h(`strong.badge.${TONES[assurance]}`, t(assurance)), h("span", t(`${assurance}More`), isNearest && ` ${t("nearest")}`)),
    items.length > 0 && h("ol", items.slice(0, MOST_UNFOLDED)),
    rest.length > 0 && h("details", h("summary", t("moreSources", rest.length)), h("ol", rest)),
  );
}

function source(item, number, run) {
  const opening = (action, title, detail) => (run.is_here ? button([h("b", title), detail], action, "source") : h("div.source", h("b", title), detail));
  switch (item.kind) {
    case "quote": {
      const place = item.page ? t("atPage", item.page) : item.line && t("atLine", item.line);
      const title = [item.path, place, item.scanned && t("scanned")].filter(Boolean).join(" · ");
      return opening(() => openFile({ path: item.path }, item), title, h("q", item.text));
    }
    case "query":
      return opening(() => openQuery(run.run_id, number, item), item.paths.join(", "), h("code", item.sql));
    case "file":
      return opening(() => openFile(run.files.find(({ path }) => path === item.path) ?? { path: item.path }), item.path, h("span", item.read_back));
    case "calculation":
      return h("code", `${item.expression} = ${item.result}`);
    case "test":
      return [h("code", item.command), ` ${t(item.passed ? "testPassed" : "testFailed")}`];
    default:
      return h("code", `${item.name}()`);
  }
}

/** Each figure of the answer that a query gave becomes a way to that query. */
export function linkFigures(answer, run) {
  const queryOf = (figure) => {
    const [value, places] = [Number(figure.replaceAll(",", "")), figure.split(".")[1]?.length ?? 0];
    const isIt = (cell) => isNumber(cell) && Math.abs(Math.abs(cell) - value) <= (places ? 0.5 * 10 ** -places : 0);
    return run.evidence.findIndex((item) => item.kind === "query" && item.rows.flat().some(isIt));
  };
  const linked = (part, place) => {
    const number = place % 2 ? queryOf(part) : -1;
    return number < 0 ? part : button(part, () => openQuery(run.run_id, number, run.evidence[number]), "figure", t("showQuery", part));
  };
  if (!run.is_here || !run.evidence.some((item) => item.kind === "query")) return;
  for (const element of answer.querySelectorAll("p, li, td, strong, em")) {
    for (const node of [...element.childNodes].filter((child) => child instanceof Text)) {
      node.replaceWith(...node.data.split(FIGURE).map(linked));
    }
  }
}
