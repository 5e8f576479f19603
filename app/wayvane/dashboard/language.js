// A page's words are written in English, and looked up by those words in other languages.

import { CHINESE } from "./chinese.js";
import { CHINESE_REMARKS } from "./chinese-remarks.js";

export const language = localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh" : "en");
export const locale = language === "zh" ? "zh-CN" : "en-GB";

export function switchLanguage() {
  localStorage.setItem("language", language === "zh" ? "en" : "zh");
  location.reload();
}

/** {0}, {1} and so on stand for the values. */
export function t(english, ...values) {
  const text = language === "zh" && Object.hasOwn(CHINESE, english) ? CHINESE[english] : english;
  return filledIn(text, values);
}

const filledIn = (text, values) => text.replace(/\{(\d)\}/g, (_, place) => values[place]);

// A sentence may follow the name of the hub or flight that it is about.
const REMARKS = Object.entries(CHINESE_REMARKS).map(([english, chinese]) => {
  const pattern = english.replace(/[.()]/g, "\\$&").replace(/\{\d\}/g, "(.+?)");
  return [new RegExp(`^([^:]+: )??${pattern}$`), chinese];
});

/** What the API said, a sentence at a time. One that is not known stays in English. */
export function remark(text) {
  if (language !== "zh" || !text) return text;
  const translated = (sentence) => {
    const [pattern, chinese] = REMARKS.find(([pattern]) => pattern.test(sentence)) ?? [];
    const [, about = "", ...values] = pattern?.exec(sentence) ?? [];
    return pattern ? about + filledIn(chinese, values) : sentence;
  };
  return text.split(/(?<=\.) /).map(translated).join(" ");
}
