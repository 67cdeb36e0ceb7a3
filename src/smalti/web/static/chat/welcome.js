// What an empty chat shows, and how the model is coming along.

import { api, poll } from "../api.js";
import { fill, h } from "../dom.js";
import { t } from "../language.js";
import { said, saidAsError } from "../messages.js";
import { button, empty } from "../parts.js";
import { asMention } from "./mentions.js";

const POLL_MS = 500;

export function welcome(site, choose) {
  const suggestions = h("div.suggestions");
  const offer = ({ kind, path, number_column: figures, text_column: names }) => {
    const request = t(`suggest_${kind}`, asMention(path), figures, names);
    return button(request, () => choose(request));
  };
  api.get("/files/suggestions").then((found) => fill(suggestions, found.map(offer)));
  return empty(t("welcome"), h("p", t("welcomeMore")), h("code", site.workspace), suggestions);
}

export function modelStatus(settings, signal) {
  const element = h("div.model-status.stack", { role: "status" });
  let last;
  const show = (state) => {
    if (last !== (last = JSON.stringify(state))) fill(element, described(state, prepare));
    return state.status !== "preparing";
  };
  const prepare = async () => {
    // A model that is ready within the first wait needs no word.
    const state = await api.post("/model", settings.choices);
    if (state.status !== "preparing") show(state);
    else poll(signal, POLL_MS, async () => show(await api.get("/model")));
  };
  prepare();
  return element;
}

function described({ status, doing, percent, warnings, error }, tryAgain) {
  const remarks = warnings.length > 0 && h("details.remark", h("summary", t("aboutTheModel")), warnings.map((line) => h("p", said(line))));
  if (status === "failed") return h("div.notice.bad.stack", h("b", t("modelFailed")), h("p", saidAsError(error)), h("div", button(t("tryAgain"), tryAgain)));
  if (status !== "preparing") return remarks;
  const bar = h("progress", { max: 100, "aria-label": t("preparing") });
  if (percent !== null) bar.value = percent;
  return [h("div.notice.busy", h("b", t("preparing")), ` ${said(doing)}${percent === null ? "" : ` · ${percent}%`}`, bar), remarks];
}
