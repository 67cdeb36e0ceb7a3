// After @ in the message box, a list of the files that match what follows it.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { t } from "../language.js";

const BEGUN = /(?<![\w.@])@([^\s@]*)$/;
const MOST_OFFERED = 8;

/** In quotes where a space would hide its start. */
export const asMention = (path) => (/\s/.test(path) ? `"${path}"` : path);

export class Mentions {
  element = h("ul.mentions", { id: "mentions", role: "listbox", "aria-label": t("files"), hidden: true });
  #paths = [];
  #active = 0;
  #latest = 0;

  constructor(input) {
    this.input = input;
    input.setAttribute("aria-controls", "mentions");
    input.ariaAutoComplete = "list";
    input.addEventListener("input", () => this.#offer());
    input.addEventListener("blur", () => this.#close());
  }

  /** Whether the key was the list's. */
  takes(key) {
    if (!this.#paths.length) return false;
    const step = { ArrowDown: 1, ArrowUp: this.#paths.length - 1 }[key];
    if (step !== undefined) this.#show(this.#paths, (this.#active + step) % this.#paths.length);
    else if (key === "Enter" || key === "Tab") this.#choose(this.#paths[this.#active]);
    else if (key === "Escape") this.#close();
    else return false;
    return true;
  }

  #begun() {
    return BEGUN.exec(this.input.value.slice(0, this.input.selectionStart).slice(-300));
  }

  async #offer() {
    const begun = this.#begun();
    if (!begun) return this.#close();
    const mine = ++this.#latest;
    const found = await api.get("/files/browse", { query: begun[1], limit: MOST_OFFERED });
    if (mine === this.#latest) this.#show(found.map(({ path, file }) => (file ? path : `${path}/`)));
  }

  #choose(path) {
    const [begun, end] = [this.#begun(), this.input.selectionStart];
    if (begun) this.input.setRangeText(`${asMention(path)} `, end - begun[0].length, end, "end");
    this.input.dispatchEvent(new Event("input"));
  }

  #close() {
    this.#latest++;
    this.#show([]);
  }

  #show(paths, active = 0) {
    [this.#paths, this.#active] = [paths, active];
    const option = (path, place) => {
      const onmousedown = (event) => (event.preventDefault(), this.#choose(path));
      return h("li", { id: `mention-${place}`, role: "option", "aria-selected": `${place === active}`, onmousedown }, path);
    };
    fill(this.element, paths.map(option)).hidden = !paths.length;
    if (paths.length) this.input.setAttribute("aria-activedescendant", `mention-${active}`);
    else this.input.removeAttribute("aria-activedescendant");
  }
}
