// A page's words are written in English, and looked up by those words in other languages.

import { CHINESE } from "./chinese.js";

export const language = localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh" : "en");
export const locale = language === "zh" ? "zh-CN" : "en-GB";

export function switchLanguage() {
  localStorage.setItem("language", language === "zh" ? "en" : "zh");
  location.reload();
}

/** {0}, {1} and so on stand for the values. */
export function t(english, ...values) {
  const text = language === "zh" && Object.hasOwn(CHINESE, english) ? CHINESE[english] : english;
  return text.replace(/\{(\d)\}/g, (_, place) => values[place]);
}
