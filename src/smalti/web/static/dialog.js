import { h } from "./dom.js";
import { t } from "./language.js";
import { button } from "./parts.js";

export function dialog(title, ...content) {
  const element = h("dialog", { "aria-label": title, closedby: "any" });
  const close = button(t("done"), () => element.close(), "primary");
  element.append(h("div.stack", h("h2", title), content, h("div.row.end", close)));
  return element;
}

/** Gives the key of the answer that was chosen, or "" for Cancel. `answers` has each one's wording key and look. */
export function askUser(title, content, answers) {
  const choices = Object.entries(answers).map(([key, kind]) => h(`button.${kind}`, { value: key }, t(key)));
  const cancel = button(t("cancel"), () => element.close());
  const form = h("form.stack", { method: "dialog" }, h("h2", title), content, h("div.row.end", cancel, choices));
  const element = document.body.appendChild(h("dialog", { "aria-label": title, closedby: "any" }, form));
  element.showModal();
  return new Promise((resolve) => element.addEventListener("close", () => (element.remove(), resolve(element.returnValue))));
}
