// Building blocks. Text only ever becomes text nodes, so no name from the data can turn into markup.

import { day } from "./format.js";
import { remark, t } from "./language.js";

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
export const warnings = (texts) => [...new Set(texts)].filter(Boolean).map((text) => message(remark(text), "warn"));
export const folded = (title, ...children) => el("details", {}, el("summary", {}, title), el("div", { class: "stack" }, children));
export const scrolling = (label, content) => el("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": label }, content);
export const simulated = (is) => is && badge(t("Simulated data"), "warn");

/** A page that shows this opens again by itself once data or a model has come. */
export const awaited = (text) => el("p", { class: "message awaited" }, text);
export const nothingStored = () => awaited([t("Nothing is stored for this page yet."), " ", el("a", { href: "#data" }, t("Upload a file"))]);

export function failure(error) {
  if (error.problem?.type !== "urn:wayvane:no-model") return message(remark(error.message), "bad");
  return awaited([t("No model is live yet. This page opens by itself once one is."), " ", el("a", { href: "#models" }, t("Models"))]);
}

/** It does its work once, however often it is clicked meanwhile. */
export function button(text, work, style = "quiet") {
  async function onclick({ detail: clicks, currentTarget }) {
    if (clicks > 1) return;
    currentTarget.disabled = true;
    await Promise.resolve(work()).finally(() => (currentTarget.disabled = false));
  }
  return el("button", { class: style, type: "button", onclick }, text);
}

/** A part of the page that shows its loading and its errors. Of overlapping loads, the last one wins. */
export function region() {
  const element = el("div", { class: "stack", "aria-live": "polite" });
  let latest;
  element.show = async (build) => {
    const turn = (latest = Symbol());
    element.ariaBusy = "true";
    const content = await (async () => build())().catch(failure);
    if (turn !== latest) return;
    const focused = element.contains(document.activeElement) && document.activeElement.id;
    element.replaceChildren(...present([content]));
    element.ariaBusy = "false";
    if (focused) document.getElementById(focused)?.focus();
  };
  return element;
}

export const figures = (...named) =>
  el("dl", { class: "figures" }, named.map(([name, value]) => (value || null) && el("div", {}, el("dt", {}, name), el("dd", {}, value))));

/** An answer's warnings, which model gave it, and how new its data is. */
export function provenance(answer, newest) {
  const { method, trained_through: through } = answer.model;
  const facts = [t("Method: {0}", method), through && t("Trained through {0}", day(through)), newest && t("Newest data: {0}", day(newest))];
  return [warnings(answer.warnings), row(simulated(answer.model.simulated), note(facts.filter(Boolean).join(" · ")))];
}
