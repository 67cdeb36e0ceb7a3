// A tool's arguments as a form or as JSON. A field changes only its own value, so a wrong one stays as it is.

import { fill, h } from "../dom.js";
import { parse } from "../json.js";
import { inThisTab } from "../kept.js";
import { t } from "../language.js";
import { button, field, notify, select } from "../parts.js";

const LONG_TEXTS = /code|text|content|command/;

export class ArgumentsEditor {
  element = h("div.fields");
  switcher = h("div.segments");
  #asJson = false;

  /** What is typed is kept under `key`. */
  constructor(schema, args, key) {
    this.schema = schema;
    this.keep = () => inThisTab.set(key, { args: this.args, json: this.#asJson ? this.source.value : null });
    this.element.addEventListener("input", this.keep);
    const kept = inThisTab.get(key, { args, json: null });
    this.#asJson = kept.json !== null;
    const segment = (label, asJson) => button(label, () => this.#switchTo(asJson));
    fill(this.switcher, segment(t("form"), false), segment("JSON", true));
    this.load(kept.args, kept.json);
  }

  load(args, json = null) {
    this.args = { ...args };
    [...this.switcher.children].forEach((segment, position) => (segment.ariaPressed = Boolean(position) === this.#asJson));
    this.source = h("textarea.mono", { rows: 10, "aria-label": "JSON", spellcheck: "false", value: json ?? JSON.stringify(args, null, 2) });
    const names = new Set([...Object.keys(this.schema.properties), ...Object.keys(args)]);
    fill(this.element, this.#asJson ? this.source : [...names].map((name) => this.#field(name)));
  }

  /** Null, after saying why, where the JSON is wrong. */
  read() {
    if (!this.#asJson) return this.args;
    try {
      const args = parse(this.source.value);
      if (args?.constructor === Object) return args;
      notify(t("notAnObject"));
    } catch (error) {
      notify(`${t("notAnObject")} ${error.message}`);
    }
    return null;
  }

  #switchTo(asJson) {
    const args = this.read();
    if (!args) return;
    this.#asJson = asJson;
    this.load(args);
    this.keep();
  }

  #field(name) {
    const schema = this.schema.properties[name] ?? {};
    const [value, isRequired, isText] = [this.args[name], this.schema.required.includes(name), schema.type === "string"];
    const written = (given) => (given === undefined ? "" : typeof given === "string" ? given : JSON.stringify(given));
    const fixed = schema.enum ?? (schema.type === "boolean" ? [true, false] : null);
    const attributes = { value: written(value), placeholder: written(schema.default), spellcheck: "false" };
    const isLong = isText ? LONG_TEXTS.test(name) || written(value).includes("\n") : ["array", "object"].includes(schema.type);
    const control = fixed
      ? select([...new Set(["", ...fixed.map(written), written(value)])], written(value))
      : h(isLong ? "textarea.mono" : "input.mono", { ...attributes, rows: isLong && 4 });
    control.addEventListener("input", () => {
      if (control.value === "" && !(isRequired && isText)) delete this.args[name];
      else this.args[name] = isText ? control.value : parsed(control.value, schema);
    });
    return field(isRequired ? `${name} *` : name, control, schema.description);
  }
}

/** What is not JSON goes as text, and the tool says what it wanted. A list may be typed with commas alone. */
function parsed(text, schema) {
  const list = (schema.anyOf ?? [schema]).find(({ type }) => type === "array");
  if (list && !/^\s*([[{]|null\s*$)/.test(text)) {
    const items = text.split(/[,，、\n]/).map((item) => item.trim()).filter(Boolean);
    return list.items?.type === "string" ? items : items.map((item) => parsed(item, {}));
  }
  try {
    return parse(text);
  } catch {
    return text;
  }
}
