// Files and folders that are dropped anywhere, or picked. They go up one by one, and one that fails stops no other.

import { upload } from "../api.js";
import { fill, h } from "../dom.js";
import { size, t } from "../language.js";
import { button } from "../parts.js";

const box = document.getElementById("uploads");
const failures = h("ul");
let queue = Promise.resolve(true);
let waiting = 0;

/** Whether all that were on their way have arrived. */
export const uploadsDone = () => (waiting ? queue : true);

export function takeDrops(site) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const showTarget = (isOver) => document.body.classList.toggle("dropping", isOver);
  addEventListener("dragover", (event) => hasFiles(event) && (event.preventDefault(), showTarget(true)));
  addEventListener("dragleave", (event) => event.relatedTarget || showTarget(false));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    showTarget(false);
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => (item.webkitGetAsEntry() ? filesIn(item.webkitGetAsEntry(), "") : [{ file: item.getAsFile(), folder: "" }]));
    enqueue(site, Promise.all(found).then((lists) => lists.flat()));
  });
}

export function uploadButton(site, { folders = false } = {}) {
  const picker = h("input", { type: "file", multiple: true, webkitdirectory: folders, hidden: true });
  picker.addEventListener("change", () => {
    const picked = [...picker.files].map((file) => ({ file, folder: file.webkitRelativePath.split("/").slice(0, -1).join("/") }));
    picker.value = "";
    enqueue(site, picked.filter(({ file }) => !/\/\./.test(file.webkitRelativePath)));
  });
  return [button(t(folders ? "attachFolder" : "attach"), () => picker.click(), "quiet"), picker];
}

/** Without the hidden ones inside a folder. */
async function filesIn(entry, folder) {
  const promised = (start) => new Promise(start);
  if (entry.isFile) return [{ file: await promised(entry.file.bind(entry)), folder }];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await promised(reader.readEntries.bind(reader))).length; ) {
    for (const inner of some.filter(({ name }) => !name.startsWith("."))) {
      found.push(await filesIn(inner, folder ? `${folder}/${entry.name}` : entry.name));
    }
  }
  return found.flat();
}

function enqueue(site, files) {
  const before = waiting++ ? queue : Promise.resolve(true);
  queue = before
    .then(async (wentWell) => (await send(site, await files)) && wentWell)
    .catch((error) => (failures.append(h("li", error.message)), false))
    .finally(() => (waiting--, show()));
}

async function send(site, files) {
  const bar = h("progress", { max: files.reduce((sum, { file }) => sum + file.size, 1), value: 0, "aria-label": t("attach") });
  const paths = new Set();
  let [sent, wentWell] = [0, true];
  for (const [place, { file, folder }] of files.entries()) {
    show(h("p", t("uploading", file.name, place + 1, files.length)), bar);
    try {
      if (file.size > site.max_upload_bytes) throw new Error(t("tooLarge", size(site.max_upload_bytes)));
      const { path } = await upload(file, folder, (bytes) => (bar.value = sent + bytes));
      paths.add(folder ? `${path.split("/", 2).join("/")}/` : path);
    } catch (error) {
      failures.append(h("li", h("b", file.name), ` ${error.message}`));
      wentWell = false;
    }
    sent += file.size;
  }
  if (paths.size) dispatchEvent(new CustomEvent("uploaded", { detail: [...paths] }));
  return wentWell;
}

function show(...progress) {
  const dismiss = button(t("close"), () => (fill(failures), show()), "quiet");
  fill(box, progress, failures.firstChild && h("div.notice.bad", h("p", t("notUploaded")), failures, dismiss));
  box.hidden = !box.firstChild;
}
