// The page's language, and numbers and dates in it.

import { WORDS } from "./words.js";

export let language = localStorage.language ?? (navigator.language.startsWith("zh") ? "zh" : "en");

export function switchLanguage() {
  language = localStorage.language = language === "en" ? "zh" : "en";
}

/** The wording of a key, with `{0}` and `{1}` filled in. A key that has none stands for itself. */
export function t(key, ...values) {
  const wording = Object.hasOwn(WORDS, key) ? WORDS[key][language === "zh" ? 1 : 0] : key;
  return wording.replace(/\{(\d)\}/g, (_, position) => values[position]);
}

export const number = (value) => value.toLocaleString(language, { maximumFractionDigits: 1 });

export function duration(seconds) {
  return seconds < 1 ? t("milliseconds", number(Math.round(seconds * 1000))) : t("seconds", number(seconds));
}

export function when(time) {
  const date = new Date(time);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return date.toLocaleString(language, { year, month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
}

export function size(bytes) {
  return bytes < 1000 ? `${bytes} B` : bytes < 1e6 ? `${number(bytes / 1000)} kB` : `${number(bytes / 1e6)} MB`;
}

export function tokens(usage) {
  const read = usage.prompt_tokens - usage.cached_tokens;
  return t("tokenCounts", ...[read, usage.cached_tokens, usage.completion_tokens].map(number));
}
