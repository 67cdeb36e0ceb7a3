// Where the user types and attaches files. A draft outlives a reload.

import { h } from "../dom.js";
import { uploadButton, uploadsDone } from "../files/uploads.js";
import { inThisTab } from "../kept.js";
import { t } from "../language.js";
import { button, isComposing } from "../parts.js";
import { asMention, Mentions } from "./mentions.js";

const MOST_MENTIONED = 10;

export class Composer {
  #isRunning = false;

  constructor(site, signal, { draftKey, send, stop, extras }) {
    Object.assign(this, { draftKey, send });
    this.input = h("textarea", {
      rows: 1,
      placeholder: t("placeholder"),
      "aria-label": t("message"),
      "data-focus": matchMedia("(hover: hover)").matches,
      value: inThisTab.get(draftKey(), ""),
      oninput: () => this.#keepDraft(),
      onkeydown: (event) => this.#onKey(event),
    });
    this.mentions = new Mentions(this.input);
    this.sendButton = button(t("send"), () => this.#submit(), "primary");
    this.stopButton = button(t("stop"), stop, "danger");
    this.stopButton.hidden = true;
    const tools = h("div.tools", uploadButton(site), extras, h("span.spacer"), this.stopButton, this.sendButton);
    this.element = h("div.composer", this.mentions.element, this.input, tools);
    const mentionAll = ({ detail: paths }) => (paths.length > MOST_MENTIONED ? ["uploads/"] : paths).forEach((path) => this.mention(path));
    addEventListener("uploaded", mentionAll, { signal });
    addEventListener("escape", () => this.#isRunning && this.stopButton.click(), { signal });
  }

  set isRunning(value) {
    if ([this.sendButton, this.stopButton].includes(document.activeElement)) this.input.focus();
    this.#isRunning = this.sendButton.hidden = value;
    this.stopButton.hidden = !value;
  }

  mention(path) {
    this.write(`${this.input.value.trimEnd()} ${asMention(path)} `.trimStart());
  }

  write(text) {
    this.input.value = text;
    this.#keepDraft();
    this.input.focus();
  }

  #onKey(event) {
    if (isComposing(event)) return;
    if (this.mentions.takes(event.key)) {
      event.preventDefault();
    } else if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      this.sendButton.click();
    }
  }

  async #submit() {
    if (!(await uploadsDone())) return;
    const [typed, key] = [this.input.value, this.draftKey()];
    if (!typed.trim() || this.#isRunning) return;
    await this.send(typed.trim());
    inThisTab.delete(key);
    if (this.input.value.startsWith(typed)) this.input.value = this.input.value.slice(typed.length);
    this.#keepDraft();
  }

  #keepDraft() {
    inThisTab.set(this.draftKey(), this.input.value);
  }
}
