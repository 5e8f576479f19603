import { useKey } from "./api.js";
import { el, region } from "./dom.js";
import * as cards from "./pages/cards.js";
import * as delays from "./pages/delays.js";
import * as fares from "./pages/fares.js";
import * as flow from "./pages/flow.js";
import * as models from "./pages/models.js";

const PAGES = new Map(Object.entries({ fares, delays, flow, cards, models }));

function open() {
  const name = PAGES.has(location.hash.slice(1)) ? location.hash.slice(1) : "fares";
  const { title, about, render } = PAGES.get(name);
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  document.title = `${title} · Wayvane`;
  document.querySelector("main").replaceChildren(el("div", {}, el("h1", {}, title), el("p", { class: "soft" }, about)), region(render));
}

document.querySelector("#key").addEventListener("submit", (event) => {
  event.preventDefault();
  useKey(event.target.elements.key.value.trim());
  open();
});
addEventListener("hashchange", open);
open();
