// The server's messages in the page's language. It writes English, which is looked up a sentence at a time.

import { language, t } from "./language.js";

const BETWEEN_SENTENCES = /(?<=[.?]) (?=\S)/;
const translations = Object.entries(await (await fetch("/static/messages.json")).json()).map(([english, chinese]) => {
  const pattern = english.replace(/[.*+?^$()|[\]\\]/g, "\\$&").replaceAll("{}", "(.*)");
  return [new RegExp(`^${pattern}$`, "s"), chinese];
});

export function said(message) {
  return language === "zh" ? message.split(BETWEEN_SENTENCES).map(inChinese).join(" ") : message;
}

/** One with no translation, such as another program's, is kept whole after a word on its kind. */
export function saidAsError(message, kind = "went_wrong") {
  return language === "zh" && said(message) === message ? t(kind, message) : said(message);
}

function inChinese(sentence) {
  for (const [pattern, chinese] of sentence.length < 1000 ? translations : []) {
    const found = pattern.exec(sentence);
    if (found) return chinese.replace(/\{(\d)\}/g, (_, place) => inChinese(found[Number(place) + 1]));
  }
  return sentence;
}
