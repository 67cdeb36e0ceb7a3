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

  show(text) {
    this.text = text;
    if (!this.#shown) this.#showPlain();
    if (!this.#isParsing) this.#catchUp();
  }

  async #catchUp() {
    this.#isParsing = true;
    while (this.#shown !== this.text) {
      const text = this.text;
      const tree = text.length > LONGEST ? null : await api.post("/markdown", { text }).catch(() => null);
      this.#shown = text;
      if (tree) fill(this.element, tree.map(built));
      else this.#showPlain();
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
    this.#isParsing = false;
  }

  #showPlain() {
    fill(this.element, h("p.as-typed", this.text));
  }
}

function built(node) {
  return typeof node === "string" ? node : h(node.tag, node.attributes, node.children.map(built));
}
