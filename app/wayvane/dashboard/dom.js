// Building blocks. Text only ever becomes text nodes, so no name from the data can turn into markup.

import { number } from "./format.js";

export function el(tag, { share, ...attributes } = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  if (share != null) element.style.setProperty("--share", `${share * 100}%`);
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

export const card = (title, ...children) => el("section", { class: "card" }, title && el("h2", {}, title), children);
export const pair = (...children) => el("div", { class: "pair" }, children);
export const row = (...children) => el("div", { class: "row" }, children);
export const note = (text) => el("p", { class: "note" }, text);
export const badge = (text, tone = "") => el("span", { class: `badge ${tone}` }, text);
export const message = (text, tone = "") => el("p", { class: `message ${tone}`, role: tone === "bad" ? "alert" : null }, text);
export const button = (text, onclick) => el("button", { class: "quiet", type: "button", onclick }, text);
export const nothingStored = (kind) =>
  message([`No ${kind} are stored yet. Upload a file on the `, el("a", { href: "#models" }, "Models page"), "."]);

/** A part of the page that shows its loading and its errors. Of overlapping loads, the last one wins. */
export function region(first) {
  const element = el("div", { class: "stack", "aria-live": "polite" });
  let latest;
  element.show = async (build) => {
    const turn = (latest = Symbol());
    element.ariaBusy = "true";
    if (!element.hasChildNodes()) element.append(message("Loading…"));
    const content = await (async () => build())().catch((error) => message(error.message, "bad"));
    if (turn !== latest) return;
    element.replaceChildren(...present([content]));
    element.ariaBusy = "false";
  };
  if (first) element.show(first);
  return element;
}

export const input = (label, name, attributes = {}) => el("label", {}, label, el("input", { name, ...attributes }));

/** Each option is a text, or a pair of a value and its text. */
export function select(label, name, options, chosen) {
  const items = options.map((each) => (Array.isArray(each) ? each : [each, each]));
  const choices = items.map(([value, text]) => el("option", { value, selected: value === chosen }, text));
  return el("label", {}, label, el("select", { name }, choices));
}

/** A form, and under it what `build` makes of its values. With `atOnce`, it opens answered. */
export function asking(fields, action, build, { atOnce = true } = {}) {
  const answer = region();
  const ask = () => answer.show(() => build(Object.fromEntries(new FormData(form))));
  const form = el("form", {}, fields, el("button", {}, action));
  form.onsubmit = (event) => (event.preventDefault(), ask());
  if (atOnce) {
    form.onchange = (event) => event.target.tagName === "SELECT" && form.requestSubmit();
    ask();
  }
  return [form, answer];
}

export const figures = (values) =>
  el("dl", { class: "figures" }, Object.entries(values).map(([name, value]) => value && el("div", {}, el("dt", {}, name), el("dd", {}, value))));

export function table(rows, label) {
  const names = [...new Set(rows.flatMap(Object.keys))];
  const numeric = (value) => typeof value === "number" || /^[+-]?[\d,.]+%?$/.test(value);
  const aligned = new Map(names.map((name) => [name, rows.some((each) => numeric(each[name])) ? "number" : null]));
  const cell = (name, value) => el("td", { class: aligned.get(name) }, typeof value === "number" ? number(value) : value);
  const head = el("tr", {}, names.map((name) => el("th", { class: aligned.get(name), scope: "col" }, name)));
  const body = rows.map((each) => el("tr", {}, names.map((name) => cell(name, each[name]))));
  return scrolling(label, el("table", {}, el("thead", {}, head), el("tbody", {}, body)));
}

export const scrolling = (label, content) => el("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": label }, content);

/** An answer's warnings, and which model gave it from what data. */
export function provenance({ model, warnings }) {
  const trained = model.trained_through ? `, trained through ${model.trained_through.slice(0, 10)}` : "";
  return [
    warnings.map((warning) => message(warning, "warn")),
    row(model.simulated && badge("Simulated data", "warn"), note(`Method: ${model.method}${trained}`)),
  ];
}
