// Shows Markdown, also while it grows. The server parses it into a tree of elements.

import { api } from "./api.js";
import { fill, h } from "./dom.js";

const PAUSE_MS = 80;
const LONGEST = 200_000;

export class Markdown {
  element = h("div.markdown");
  text = "";
  #shown = "";
  #isParsing = false;

  constructor(text = "") {
    this.show(text);
  }

  /** `decorate` is called with the element once this text is drawn. */
  show(text, decorate) {
    [this.text, this.decorate] = [text, decorate];
    if (decorate) this.#shown = null;
    if (!text) this.#shown = "";
    if (!text || !this.element.firstChild) this.#showPlain();
    if (!this.#isParsing) this.#catchUp();
  }

  async #catchUp() {
    this.#isParsing = true;
    while (this.#shown !== this.text) {
      const text = this.text;
      const tree = !text || text.length > LONGEST ? null : await api.post("/markdown", { text }).catch(() => null);
      this.#shown = text;
      if (tree && this.text) fill(this.element, tree.map((node) => built(node)));
      else this.#showPlain();
      if (text === this.text) this.decorate?.(this.element);
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
    this.#isParsing = false;
  }

  #showPlain() {
    fill(this.element, this.text && h("p.as-typed", this.text));
  }
}

function built(node, isInFormula = false) {
  if (typeof node === "string") return node;
  if (!isInFormula && node.tag !== "math") return h(node.tag, node.attributes, node.children.map((child) => built(child)));
  const element = document.createElementNS("http://www.w3.org/1998/Math/MathML", node.tag);
  for (const [name, value] of Object.entries(node.attributes)) element.setAttribute(name, value);
  return fill(element, node.children.map((child) => built(child, true)));
}
