import { address, link, reopen } from "./address.js";
import { get, key, useKey } from "./api.js";
import { el, message, region } from "./dom.js";
import { form } from "./forms.js";
import { language, locale, switchLanguage, t } from "./language.js";
import * as cards from "./pages/cards.js";
import * as data from "./pages/data.js";
import * as delays from "./pages/delays/index.js";
import * as fares from "./pages/fares/index.js";
import * as flow from "./pages/flow.js";
import * as models from "./pages/models.js";

// A page has a title, a line about it, and views: { name: [title, render(asked)] }.
const PAGES = new Map(Object.entries({ fares, delays, flow, cards, data, models }));
const POLL_MS = 2000;

const tab = (href, text, isOpen) => el("a", { href, id: `tab-${href.split("?")[0]}`, "aria-current": isOpen && "page" }, text);
const [pages, top, content, keyState] = [el("nav", { "aria-label": t("Pages") }), region(), region(), region()];
let shownPath;

function open() {
  const { page, view, asked } = address();
  const name = PAGES.has(page) ? page : "fares";
  const { title, about, views } = PAGES.get(name);
  const chosen = Object.hasOwn(views, view) ? view : Object.keys(views)[0];
  const viewTabs = Object.entries(views).map(([each, [text]]) => tab(link({ route: asked.route }, `${name}/${each}`), text, each === chosen));
  document.title = `${title} · Wayvane`;
  pages.replaceChildren(...[...PAGES].map(([each, { title }]) => tab(`#${each}`, title, each === name)), el("a", { href: "docs" }, "API"));
  top.show(() => [el("div", {}, el("h1", {}, title), el("p", { class: "soft" }, about)), viewTabs.length > 1 && el("nav", {}, viewTabs)]);
  if (shownPath !== `${name}/${chosen}`) content.replaceChildren(message(t("Loading…")));
  shownPath = `${name}/${chosen}`;
  content.show(() => views[chosen][1](asked));
}

const checkKey = () => keyState.show(async () => !!key() && !(await get("access")).key_is_known && message(t("That key is wrong."), "bad"));

const keyField = el("input", { name: "key", type: "password", placeholder: t("Key"), "aria-label": t("Key"), autocomplete: "off" });
const keyForm = form(keyField, t("Use"), (values) => (useKey(values.key.trim()), checkKey(), reopen()));
const otherLanguage = el("button", { class: "quiet", type: "button", onclick: switchLanguage }, language === "zh" ? "English" : "中文");

document.documentElement.lang = locale;
document.querySelector("header").append(pages, el("div", { id: "key" }, keyForm, otherLanguage));
document.querySelector("main").append(keyState, top, content);
addEventListener("hashchange", open);
checkKey();
open();

let known;
setInterval(async () => {
  if (!document.querySelector(".awaited")) return;
  const { tasks = {} } = await get("health").catch(() => ({}));
  const state = String(Object.values(tasks).map((task) => [task.version, task.newest_data]));
  if (state !== known) reopen();
  known = state;
}, POLL_MS);
