// A list that grows a page at a time, and keeps its rows and its place when it is brought up to date.

import { h } from "./dom.js";
import { language, t } from "./language.js";
import { button } from "./parts.js";

const PAGE_SIZE = 50;

export class PagedList {
  items = [];
  #hasMore = false;
  #drawn = new Map();
  #latest = 0;

  /** `load({after, limit})` gives items. `row` draws one, and `state` is what else its looks depend on. */
  constructor({ load, key, cursor = (item) => item.cursor, row, state = () => "", none = () => t("nothingFound"), element = h("ul.list") }) {
    Object.assign(this, { load, key, cursor, row, state, none, element });
  }

  /** From the top, as after a change of filter. */
  async reset() {
    const page = await this.#page();
    if (page) this.#show(page, page.length === PAGE_SIZE);
  }

  /** The first page anew. What was loaded below it stays. */
  async refresh() {
    const page = await this.#page();
    if (!page) return;
    const keys = new Set(page.map(this.key));
    const joint = page.length === PAGE_SIZE ? this.items.findIndex((item) => this.key(item) === this.key(page.at(-1))) : -1;
    const below = joint < 0 ? [] : this.items.slice(joint + 1).filter((item) => !keys.has(this.key(item)));
    this.#show([...page, ...below], joint < 0 ? page.length === PAGE_SIZE : this.#hasMore);
  }

  async more() {
    const last = this.items.at(-1);
    const page = await this.load({ after: last && this.cursor(last), limit: PAGE_SIZE });
    if (last && this.key(last) !== this.key(this.items.at(-1) ?? {})) return;
    const known = new Set(this.items.map(this.key));
    this.#show([...this.items, ...page.filter((item) => !known.has(this.key(item)))], page.length === PAGE_SIZE);
  }

  /** Puts `changed` in an item's place, or takes the item out. */
  replace(key, changed) {
    this.#show(this.items.flatMap((item) => (this.key(item) === key ? (changed ?? []) : item)), this.#hasMore);
  }

  draw() {
    const drawn = new Map();
    const reuse = (key, looks, make) => {
      const old = this.#drawn.get(key);
      const signature = JSON.stringify([language, looks]);
      drawn.set(key, old?.signature === signature ? old : { signature, elements: [make()].flat() });
    };
    for (const item of this.items) reuse(`=${this.key(item)}`, [item, this.state(item)], () => this.row(item));
    if (!this.items.length) reuse("none", this.none(), () => this.#line(h("small", this.none())));
    if (this.#hasMore) reuse("more", "", () => this.#line(button(t("more"), () => this.more(), "quiet")));
    this.#drawn = drawn;
    // Rows that stay are not touched, so that the focus and the scroll stay too.
    const wanted = new Set([...drawn.values()].flatMap(({ elements }) => elements));
    for (const child of [...this.element.children]) if (!wanted.has(child)) child.remove();
    let next = this.element.firstChild;
    for (const element of wanted) {
      if (element === next) next = next.nextSibling;
      else this.element.insertBefore(element, next);
    }
  }

  #line(content) {
    return this.element.matches("tbody") ? h("tr", h("td", { colspan: 99 }, content)) : h("li", content);
  }

  /** Null if a later request has overtaken it. */
  async #page() {
    const mine = ++this.#latest;
    const page = await this.load({ limit: PAGE_SIZE });
    return mine === this.#latest ? page : null;
  }

  #show(items, hasMore) {
    [this.items, this.#hasMore] = [items, hasMore];
    this.draw();
  }
}
