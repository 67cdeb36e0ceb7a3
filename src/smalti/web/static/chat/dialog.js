import { h } from "../dom.js";
import { t } from "../language.js";
import { button } from "../parts.js";

export function dialog(title, ...content) {
  const element = h("dialog", { "aria-label": title, closedby: "any" });
  const close = button(t("done"), () => element.close(), "primary");
  element.append(h("div.stack", h("h2", title), content, h("div.row.end", close)));
  return element;
}
