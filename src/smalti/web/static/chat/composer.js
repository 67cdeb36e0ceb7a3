// Where the user types and attaches files. A draft outlives a reload.

import { api } from "../api.js";
import { h } from "../dom.js";
import { size, t } from "../language.js";
import { button, notify } from "../parts.js";

const COMPOSING_KEY_CODE = 229;

export class Composer {
  #isRunning = false;

  constructor(site, { draftKey, send, stop, extras }) {
    Object.assign(this, { site, draftKey, send });
    this.input = h("textarea", {
      rows: 1,
      placeholder: t("placeholder"),
      "aria-label": t("message"),
      "data-focus": matchMedia("(hover: hover)").matches,
      value: sessionStorage[draftKey()] ?? "",
      oninput: () => this.#keepDraft(),
      onkeydown: (event) => this.#onKey(event),
    });
    const picker = h("input", { type: "file", multiple: true, hidden: true });
    picker.addEventListener("change", () => this.#upload([...picker.files]).finally(() => (picker.value = "")));
    this.attach = button(t("attach"), () => picker.click(), "quiet");
    this.sendButton = button(t("send"), () => this.#submit(), "primary");
    this.stopButton = button(t("stop"), stop, "danger");
    this.stopButton.hidden = true;
    this.element = h(
      "div.composer",
      { ondragover: (event) => event.preventDefault(), ondrop: (event) => this.#onDrop(event) },
      this.input,
      h("div.tools", this.attach, picker, extras, h("span.spacer"), this.stopButton, this.sendButton),
    );
  }

  set isRunning(value) {
    if ([this.sendButton, this.stopButton].includes(document.activeElement)) this.input.focus();
    this.#isRunning = this.sendButton.hidden = value;
    this.stopButton.hidden = !value;
  }

  mention(path) {
    this.input.value = `${this.input.value.trimEnd()} ${path} `.trimStart();
    this.#keepDraft();
    this.input.focus();
  }

  #onKey(event) {
    // Safari ends the composition before the Enter that confirms it, and marks that key only by its code.
    const isComposing = event.isComposing || event.keyCode === COMPOSING_KEY_CODE;
    if (event.key === "Enter" && !event.shiftKey && !isComposing) {
      event.preventDefault();
      this.sendButton.click();
    } else if (event.key === "Escape" && !isComposing && this.#isRunning) {
      this.stopButton.click();
    }
  }

  async #submit() {
    const [typed, key] = [this.input.value, this.draftKey()];
    if (!typed.trim() || this.#isRunning) return;
    const slow = setTimeout(() => notify(t("preparing"), "busy"), 3000);
    await this.send(typed.trim()).finally(() => clearTimeout(slow));
    sessionStorage.removeItem(key);
    if (this.input.value.startsWith(typed)) this.input.value = this.input.value.slice(typed.length);
  }

  #onDrop(event) {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    this.#upload([...event.dataTransfer.files]);
  }

  async #upload(files) {
    for (const file of files) {
      if (file.size > this.site.max_upload_bytes) {
        notify(t("tooLarge", file.name, size(this.site.max_upload_bytes)));
        continue;
      }
      this.attach.ariaBusy = "true";
      const saved = await api.post("/files", file, { name: file.name }).finally(() => (this.attach.ariaBusy = "false"));
      this.mention(saved.path);
    }
  }

  #keepDraft() {
    try {
      sessionStorage[this.draftKey()] = this.input.value;
    } catch {
      // Over the browser's quota. The text is still in the box.
    }
  }
}
