// What a run did to files: its charts, its other files, and undoing it all.

import { api, runPath } from "../api.js";
import { askUser } from "../dialog.js";
import { h } from "../dom.js";
import { size, t } from "../language.js";
import { said } from "../messages.js";
import { button } from "../parts.js";
import { downloadFile, openFile, pictureUrl } from "../viewer/file.js";

const PICTURE = /\.(png|jpe?g|svg|webp)$/i;
const MOST_PICTURES = 4;
const MOST_NAMED = 20;

const named = (paths) => paths.slice(0, MOST_NAMED).join(", ") + (paths.length > MOST_NAMED ? ` ${t("andMore", paths.length - MOST_NAMED)}` : "");

export function fileChips(files) {
  const chip = (file) =>
    h(
      "span.chip",
      button([file.path, h("small", size(file.size))], () => openFile(file)),
      button("↓", () => downloadFile(file), "", `${t("download")} ${file.path}`),
    );
  return files.length > 0 && h("div.row", files.slice(0, MOST_NAMED).map(chip), files.length > MOST_NAMED && h("small", t("andMore", files.length - MOST_NAMED)));
}

export function outputsOf(run, onUndone) {
  const remark = (key, names) => names.length > 0 && h("p.remark", t(key, named(names)));
  const picture = (file) => button(h("img", { src: pictureUrl(file), alt: file.path }), () => openFile(file), "picture");
  const pictures = run.files.filter(({ path }) => PICTURE.test(path));
  return [
    pictures.length <= MOST_PICTURES && pictures.map(picture),
    fileChips(run.files),
    !run.is_undone && [remark("filesRemoved", run.files_removed), remark("filesChangedSince", run.files_changed_since)],
    remark("filesElsewhere", run.files_elsewhere),
    remark("untracked", run.untracked_calls),
    run.is_undone && h("p.remark", t("isUndone")),
    run.can_undo && run.status !== "running" && h("div", button(t("undo"), () => undo(run).then(onUndone))),
  ];
}

/** Whether all was undone. */
async function undo({ run_id: runId }, force = false) {
  const { left, warnings } = await api.post(`${runPath(runId)}/undo`, undefined, { force });
  dispatchEvent(new Event("files-changed"));
  const reasons = [...Object.entries(left).map(([path, why]) => h("li", h("b", path), ` ${said(why).split("; --force")[0]}`)), ...warnings.map((why) => h("li", said(why)))];
  if (!reasons.length) return true;
  const isForced = await askUser(t("notAllUndone"), [h("ul", reasons), !force && h("p", t("undoAnywayMore"))], force ? {} : { undoAnyway: "danger" });
  return Boolean(isForced) && undo({ run_id: runId }, true);
}

/** Asks before turns that changed things are run again, since each change would be made twice. */
export async function mayRepeat(turns) {
  await Promise.all(turns.filter((turn) => turn.run).map((turn) => turn.reload()));
  const changing = turns.filter(({ run }) => run && (run.can_undo || run.untracked_calls.length));
  if (!changing.length) return true;
  const undoable = changing.filter(({ run }) => run.can_undo).reverse();
  const touched = changing.flatMap(({ run }) => [...run.files.map(({ path }) => path), ...run.files_changed_since, ...run.files_removed, ...run.untracked_calls]);
  const answers = { keepChanges: "", ...(undoable.length && { undoFirst: "primary" }) };
  const answer = await askUser(t("hasChanged"), h("p", t("hasChangedMore", named([...new Set(touched)]))), answers);
  for (const turn of answer === "undoFirst" ? undoable : []) {
    const isUndone = await undo(turn.run);
    await turn.reload();
    if (!isUndone) return false;
  }
  return Boolean(answer);
}
