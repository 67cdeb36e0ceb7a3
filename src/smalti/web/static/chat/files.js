// The workspace's files, to download or to name in a request.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { size, t } from "../language.js";
import { button } from "../parts.js";
import { dialog } from "./dialog.js";

const MOST_SHOWN = 200;

export async function showFiles(parent, composer) {
  const files = await api.get("/files");
  const list = h("ul.files");
  const row = (file) =>
    h(
      "li",
      h("a", { href: file.url, download: "" }, file.path),
      h("small", size(file.size)),
      button(t("mention"), () => (box.close(), composer.mention(file.path)), "quiet"),
    );
  const show = (words) => {
    const found = files.filter((file) => file.path.toLowerCase().includes(words.trim().toLowerCase()));
    fill(list, found.length ? found.slice(0, MOST_SHOWN).map(row) : h("li", t("nothingFound")));
  };
  const filter = h("input", { type: "search", placeholder: t("search"), "aria-label": t("search"), oninput: () => show(filter.value) });
  const box = dialog(t("files"), filter, list);
  show("");
  box.addEventListener("close", () => box.remove());
  parent.append(box);
  box.showModal();
}
