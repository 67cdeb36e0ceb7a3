// A plan's steps or a list of to-dos, ticked off as they advance.

import { fill, h } from "../dom.js";
import { t } from "../language.js";

const MARKS = { open: "○", running: "◉", success: "✓", error: "✗", skipped: "–" };

export class Checklist {
  #items = new Map();
  #list = h("ul");

  constructor(title) {
    this.element = h("section.card.checklist", h("h2", title), this.#list);
  }

  has = (key) => this.#items.has(key);
  keys = () => [...this.#items.keys()];

  /** An item keeps the text that it was first given. */
  set(key, text, status) {
    const item = this.#items.get(key) ?? { text, row: this.#list.appendChild(h("li")) };
    this.#items.set(key, item);
    item.row.dataset.status = status;
    fill(item.row, h("span.mark", { role: "img", "aria-label": t(status) }, MARKS[status]), h("span", `${key}. ${item.text}`));
  }
}
