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

/** A part of a sentence never matches a whole one, unless it stands before a colon. */
function patternOf(english) {
  const body = english.replace(/[.?()]/g, "\\$&").replace(/\{\d\}/g, "(.*?)");
  return new RegExp(`^${body}${/\.$|: \{\d\}$/.test(english) ? "" : "(?<!\\.)"}$`, "i");
}

// The last is for a sentence that follows the name of its hub, flight or task.
const REMARKS = Object.entries({ ...ANSWERS, ...IMPORTS, ...TRAINING, "{0}: {1}": "{0}: [1]" }).map(([english, chinese]) => [patternOf(english), chinese]);

const lettersIn = (text) => text.replace(/[^a-z]/gi, "").length;

/**
 * Of the translations that fit, the one that leaves least in English. In each, {0} is a value that stays as it is, such
 * as a user's name for something, and [0] is translated in turn.
 */
function translated(phrase) {
  const found = REMARKS.filter(([pattern]) => pattern.test(phrase)).map(([pattern, chinese]) => {
    const values = pattern.exec(phrase).slice(1);
    return chinese.replace(/\{(\d)\}|\[(\d)\]/g, (_, kept, nested) => (kept ? values[kept] : translated(values[nested])));
  });
  return found.sort((one, other) => lettersIn(one) - lettersIn(other))[0] ?? phrase;
}

/** What the API said, a sentence at a time. One that is not known stays in English. */
export const remark = (text) => (language === "zh" && typeof text === "string" ? text.split(/(?<=\.) /).map(translated).join(" ") : text);
