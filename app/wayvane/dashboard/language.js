// A page's words are written in English, and looked up by those words in other languages.

import { ANSWERS } from "./chinese/answers.js";
import { IMPORTS } from "./chinese/imports.js";
import { PAGES } from "./chinese/pages.js";
import { TRAINING } from "./chinese/training.js";

export const language = localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh" : "en");
export const locale = language === "zh" ? "zh-CN" : "en-GB";

export function switchLanguage() {
  localStorage.setItem("language", language === "zh" ? "en" : "zh");
  location.reload();
}

/** {0}, {1} and so on stand for the values. */
export function t(english, ...values) {
  const text = language === "zh" && Object.hasOwn(PAGES, english) ? PAGES[english] : english;
  return text.replace(/\{(\d)\}/g, (_, place) => values[place]);
}

const wordsOf = (english) => english.split(/\{\d\}/);

/** A part of a sentence never matches a whole one, unless it stands before a colon. */
function patternOf(english) {
  const words = wordsOf(english).map((text) => text.replace(/[.?()]/g, "\\$&"));
  return new RegExp(`^${words.join("(.*?)")}${/\.$|: \{\d\}$/.test(english) ? "" : "(?<!\\.)"}$`, "i");
}

// The last is for a sentence that follows the name of its hub, flight or task. Those with the most words are tried first.
const REMARKS = Object.entries({ ...ANSWERS, ...IMPORTS, ...TRAINING, "{0}: {1}": "{0}: [1]" })
  .sort(([one], [other]) => wordsOf(other).join("").length - wordsOf(one).join("").length)
  .map(([english, chinese]) => [patternOf(english), chinese]);

/** In a translation, {0} is a value that stays as it is, such as a user's name for something, and [0] is translated in turn. */
function translated(phrase) {
  const [pattern, chinese] = REMARKS.find(([pattern]) => pattern.test(phrase)) ?? [];
  if (!pattern) return phrase;
  const values = pattern.exec(phrase).slice(1);
  return chinese.replace(/\{(\d)\}|\[(\d)\]/g, (_, kept, nested) => (kept ? values[kept] : translated(values[nested])));
}

/** What the API said, a sentence at a time. One that is not known stays in English. */
export const remark = (text) => (language === "zh" && typeof text === "string" ? text.split(/(?<=\.) /).map(translated).join(" ") : text);
