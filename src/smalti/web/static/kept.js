// What outlasts a reload, a change of page and a change of language.

import { parse } from "./json.js";

class Kept {
  constructor(storage) {
    this.storage = storage;
  }

  get(key, otherwise) {
    try {
      return parse(this.storage.getItem(key)) ?? otherwise;
    } catch {
      return otherwise;
    }
  }

  set(key, value) {
    try {
      this.storage.setItem(key, JSON.stringify(value));
    } catch {
      // Over the browser's quota. It is still on the screen.
    }
  }

  delete(key) {
    this.storage.removeItem(key);
  }

  /** Fills a control with what was last typed under this key, and keeps what is typed from now on. */
  typedIn(key, control) {
    const property = control.type === "checkbox" ? "checked" : "value";
    control[property] = this.get(key, control[property]);
    control.addEventListener("input", () => this.set(key, control[property]));
    return control;
  }
}

export const inThisTab = new Kept(sessionStorage);
export const inThisBrowser = new Kept(localStorage);
