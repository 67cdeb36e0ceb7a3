// The choices for the next turn. Those that differ from the server's own are remembered.

import { h } from "../dom.js";
import { t } from "../language.js";
import { button, field, select } from "../parts.js";
import { dialog } from "./dialog.js";

const fileName = (model) => (model.toLowerCase().endsWith(".gguf") ? model.split(/[\\/]/).pop().slice(0, -5) : model);

export class Settings {
  constructor(site, ofConversation) {
    this.site = site;
    const wished = ofConversation ?? JSON.parse(localStorage.choices ?? "{}");
    const isOffered = ([name, value]) => name in site.defaults && (site.options[name]?.includes(value) ?? true);
    this.choices = { ...site.defaults, ...Object.fromEntries(Object.entries(wished).filter(isOffered)) };
    this.opener = button("", () => this.dialog.showModal(), "quiet.choices");
    this.dialog = dialog(t("settings"), this.#fields());
    this.#describe();
  }

  #fields() {
    const { options } = this.site;
    const choice = (name, values, label) =>
      select(values, this.choices[name], label, { onchange: ({ target }) => this.#set(name, target.value) });
    const steps = h("input", { type: "number", min: 1, step: 1, required: true, value: this.choices.max_steps });
    steps.addEventListener("input", () => steps.checkValidity() && this.#set("max_steps", steps.valueAsNumber));
    steps.addEventListener("blur", () => (steps.value = this.choices.max_steps));
    const plan = h("input", { type: "checkbox", checked: this.choices.plan, onchange: () => this.#set("plan", plan.checked) });
    return [
      field(t("model"), choice("model", options.model, fileName)),
      field(t("toolset"), choice("toolset", options.toolset)),
      field(t("stepLimit"), steps),
      h("label.check", plan, h("span", t("planFirst"), h("small", t("planFirstMore")))),
      field(t("memory"), choice("memory", options.memory, (value) => t(`recall_${value}`))),
      options.memory_folder.length > 1 && field(t("memoryFolder"), choice("memory_folder", options.memory_folder)),
      field(t("saving"), choice("save", ["none", "conversation", "global"], (value) => t(`save_${value}`))),
    ];
  }

  #set(name, value) {
    this.choices[name] = value;
    const changed = Object.entries(this.choices).filter(([key, chosen]) => chosen !== this.site.defaults[key]);
    localStorage.choices = JSON.stringify(Object.fromEntries(changed));
    this.#describe();
  }

  #describe() {
    const { model, toolset, plan } = this.choices;
    const summary = [fileName(model), toolset, plan && t("plan")].filter(Boolean).join(" · ");
    this.opener.replaceChildren(t("settings"), h("small", summary));
  }
}
