// From files to a table: the extractions so far, and the form for a new one.

import { api } from "../api.js";
import { Settings } from "../chat/settings.js";
import { fill, h } from "../dom.js";
import { filesPane } from "../files/pane.js";
import { uploadsDone } from "../files/uploads.js";
import { inThisTab } from "../kept.js";
import { t, when } from "../language.js";
import { PagedList } from "../lists.js";
import { address, button, listAndDetail, listed, notify, onEnter, select } from "../parts.js";
import { extractionDetail } from "./extraction.js";

const TYPES = ["text", "number", "date"];
const blankField = () => ({ name: "", type: "text", description: "", repeats: false });
const isCurrent = ({ id }) => location.hash === address("extract", id);

const extractions = new PagedList({
  load: (page) => api.get("/extractions", page),
  key: ({ id }) => id,
  cursor: ({ id }) => id,
  state: isCurrent,
  none: () => t("noExtractions"),
  row: (item) => listed(["extract", item.id], isCurrent(item), item.paths.join(", "), `${when(item.started_at)} · ${item.fields.map(({ name }) => name).join(", ")}`),
});

export async function extractPage({ site, chosen, signal }) {
  if (!/^(|new|\d{8}-\d{6}-[0-9a-f]{10})$/.test(chosen)) throw new Error(t("noSuchAddress"));
  await extractions.refresh();
  const side = [h("a.button", { href: address("extract", "new") }, `+ ${t("newExtraction")}`), extractions.element];
  const detail = ["", "new"].includes(chosen) ? form(site, signal) : await extractionDetail(chosen, signal, () => extractions.replace(chosen));
  return listAndDetail("extract", chosen || !extractions.items.length, side, detail);
}

function form(site, signal) {
  const draft = inThisTab.get("extraction", { paths: [], fields: [blankField()] });
  const keep = () => inThisTab.set("extraction", draft);
  const [chosen, fields] = [h("div.row"), h("div.stack")];
  const setPaths = (paths) => {
    draft.paths = [...new Set(paths)];
    keep();
    const chip = (path) => button(`${path} ✕`, () => setPaths(draft.paths.filter((other) => other !== path)), "chip", `${t("remove")} ${path}`);
    fill(chosen, paths.length ? draft.paths.map(chip) : h("small", t("chooseFilesMore")));
  };
  const setFields = (changed) => {
    draft.fields = changed;
    keep();
    fill(fields, changed.map((field) => fieldRow(field, keep, () => setFields(changed.filter((other) => other !== field)))));
  };
  const addField = () => (setFields([...draft.fields, blankField()]), fields.lastChild.firstChild.focus());
  const start = async () => {
    if (!(await uploadsDone())) return;
    const named = draft.fields.map((field) => ({ ...field, name: field.name.trim() })).filter(({ name }) => name);
    if (!draft.paths.length || !named.length) return notify(t("filesAndFieldsNeeded"));
    const { choices } = await Settings.load(site);
    location.hash = address("extract", (await api.post("/extractions", { paths: draft.paths, fields: named, choices })).id);
  };
  const startButton = button(t("startExtraction"), start, "primary");
  addEventListener("uploaded", ({ detail: paths }) => setPaths([...draft.paths, ...paths]), { signal });
  setPaths(draft.paths);
  setFields(draft.fields);
  const picker = filesPane(site, signal, { choose: (path) => setPaths([...draft.paths, path]), sign: "+", verb: t("add") });
  return h(
    "div.stack.wide",
    h("h1", t("newExtraction")),
    h("p", t("extractMore")),
    h("section.card.stack.picker", h("h2", t("chooseFiles")), chosen, picker),
    h("section.card.stack", h("h2", t("nameFields")), onEnter(fields, startButton), h("div", button(`+ ${t("addField")}`, addField))),
    h("div", startButton),
  );
}

function fieldRow(field, keep, remove) {
  const bound = (name, control) => {
    control.addEventListener("input", () => ((field[name] = control.type === "checkbox" ? control.checked : control.value), keep()));
    return control;
  };
  const line = (name, label, hint, maxlength) => bound(name, h("input", { value: field[name], "aria-label": label, placeholder: hint, maxlength }));
  return h(
    "div.row.field-row",
    line("name", t("fieldName"), t("fieldNameHint"), 60),
    bound("type", select(TYPES, field.type, (type) => t(`type_${type}`), { "aria-label": t("fieldType") })),
    line("description", t("fieldDescription"), t("fieldDescriptionHint"), 300),
    h("label.check", bound("repeats", h("input", { type: "checkbox", checked: field.repeats })), t("fieldRepeats")),
    button("✕", remove, "quiet", t("removeField")),
  );
}
