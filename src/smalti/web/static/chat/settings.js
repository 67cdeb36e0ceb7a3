// The choices for the next turn. Each is kept from the moment that it is made, with the server's default at the time.

import { api } from "../api.js";
import { dialog } from "../dialog.js";
import { h } from "../dom.js";
import { inThisBrowser } from "../kept.js";
import { t } from "../language.js";
import { button, field, select } from "../parts.js";

const FOR_NEW_CHATS = "choices";
const keyOf = (conversation) => (conversation ? `choices of ${conversation}` : FOR_NEW_CHATS);
const fileName = (model) => (model.toLowerCase().endsWith(".gguf") ? model.split(/[\\/]/).pop().slice(0, -5) : model);

export class Settings {
  /** Those of the conversation's last turn, and over them what has been chosen since. */
  static async load(site, earlier) {
    const key = keyOf(earlier?.conversation);
    const [chosen, defaults] = [inThisBrowser.get(key, {}), inThisBrowser.get(`defaults for ${key}`, {})];
    const wished = { choices: { ...earlier?.choices, ...chosen }, defaults: { ...(earlier && site.defaults), ...defaults } };
    return new Settings(site, key, await api.post("/choices", wished));
  }

  constructor(site, key, choices) {
    Object.assign(this, { site, key, choices });
    this.opener = button("", () => this.dialog.showModal(), "quiet.choices");
    this.dialog = dialog(t("settings"), this.#fields());
    this.#describe();
  }

  get asSent() {
    return { choices: this.choices, defaults: this.site.defaults };
  }

  /** A turn has begun, and its journal holds them now. */
  handOver(conversation) {
    this.key = keyOf(conversation);
    for (const key of [this.key, `defaults for ${this.key}`]) inThisBrowser.delete(key);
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
    const keep = (key, kept) => inThisBrowser.set(key, { ...inThisBrowser.get(key), [name]: kept });
    for (const key of [this.key, FOR_NEW_CHATS]) {
      keep(key, value);
      keep(`defaults for ${key}`, this.site.defaults[name]);
    }
    this.#describe();
  }

  #describe() {
    const { model, toolset, plan } = this.choices;
    const summary = [fileName(model), toolset, plan && t("plan")].filter(Boolean).join(" · ");
    this.opener.replaceChildren(t("settings"), h("small", summary));
  }
}
