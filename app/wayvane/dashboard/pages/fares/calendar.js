// The prices of the coming weeks' departures, one-way or by length of stay.

import { address, link, pin } from "../../address.js";
import { post } from "../../api.js";
import { card, el, failure, message, note, nothingStored, pair, provenance, row, scrolling, warnings } from "../../dom.js";
import { addDays, compact, day, money, weekday, whole, written } from "../../format.js";
import { t } from "../../language.js";
import { csvButton, heading } from "../../tables.js";
import { departure } from "./advice.js";
import { offerName, search } from "./search.js";

const DAYS = 42;
const TONES = { low: "good", high: "bad" };

const pricesOf = ({ request, first }, more) =>
  post("fares/calendar", { ...request, departure_from: first, departure_to: addDays(first, DAYS - 1), ...more });

export async function calendar(asked) {
  const found = await search(asked, { withStay: true });
  return found ? [found.form, await month(found, asked).catch(failure)] : nothingStored();
}

async function month(found, asked) {
  const prices = await pricesOf(found);
  const { cells, cheapest } = prices;
  const chosen = cells.find((cell) => cell.departure_date === asked.date) ?? cheapest ?? cells[0];
  if (!chosen) return [provenance(prices, found.last), nothingOnSale(found, asked)];
  pin(asked, { date: chosen.departure_date });

  const days = Array.from({ length: DAYS }, (_, n) => addDays(found.first, n));
  const names = days.slice(7 - weekday(days[0])).slice(0, 7).map((date) => el("span", { class: "note" }, written(date, { weekday: "short" })));
  const tiles = days.map((date) => {
    const cell = cells.find((each) => each.departure_date === date);
    const label = el("small", {}, written(date, { day: "numeric", month: "short" }));
    return cell ? tile(cell, cheapest, link({ ...asked, date }), date === chosen.departure_date, label) : el("span", { class: "tile" }, label, "–");
  });
  const grid = el("div", { class: "calendar" }, names, Array.from({ length: weekday(days[0]) }, () => el("span")), tiles);
  const { answers, advice, outlook } = await departure(found.request, chosen.departure_date).catch((error) => ({ answers: [], advice: failure(error) }));
  const all = [prices, ...answers];
  return [
    provenance({ model: all.at(-1).model, warnings: all.flatMap((answer) => answer.warnings) }, found.last),
    pair(card(null, gridHeading(found, cells), grid, legend(prices), paging(found, asked)), card(t("Leaving on {0}", day(chosen.departure_date)), advice)),
    outlook && card(null, outlook),
  ];
}

export async function roundTrips(asked) {
  const found = await search(asked, { withStay: false });
  if (!found) return nothingStored();
  if (!found.stays.length) return [found.form, message(t("No return fares are stored for this route."))];
  return [found.form, await stayGrid(found, asked).catch(failure)];
}

async function stayGrid(found, asked) {
  const stays = found.stays.slice(0, 60);
  const prices = await pricesOf(found, { nights: stays });
  if (!prices.cells.length) return [provenance(prices, found.last), nothingOnSale(found, asked)];
  const head = el("tr", {}, el("th"), stays.map((nights) => el("th", { scope: "col" }, t("{0} nights", nights))));
  const byDay = Map.groupBy(prices.cells, (cell) => cell.departure_date);
  const body = [...byDay.keys()].sort().map((date) => {
    const entry = (nights) => {
      const cell = byDay.get(date).find((each) => each.nights === nights);
      return el("td", {}, cell && tile(cell, prices.cheapest, link({ ...asked, nights, date }, `${address().page}/calendar`)));
    };
    return el("tr", {}, el("th", { scope: "row" }, day(date)), stays.map(entry));
  });
  const grid = scrolling(t("Round trips"), el("table", { class: "heat" }, el("thead", {}, head), el("tbody", {}, body)));
  return [provenance(prices, found.last), card(null, gridHeading(found, prices.cells), grid, legend(prices), paging(found, asked))];
}

function tile(cell, cheapest, href, isChosen, label) {
  const { departure_date: date, nights, price, currency, price_level: level, implausible } = cell;
  const isCheapest = date === cheapest?.departure_date && nights === cheapest.nights;
  const name = `${day(date)}: ${money(price, currency)}${isCheapest ? `, ${t("cheapest")}` : ""}`;
  const state = { href, id: `day-${date}-${nights}`, title: `${name} · ${offerName(cell.offer)}`, "aria-label": name, "aria-current": isChosen && "date" };
  const tone = implausible ? "warn" : (TONES[level] ?? "accent");
  return el("a", { class: `tile ${tone} ${isCheapest ? "cheapest" : ""}`, ...state }, label, price >= 100_000 ? compact(price) : whole(price), implausible && "?");
}

function gridHeading({ first }, cells) {
  const label = `${day(first)} – ${day(addDays(first, DAYS - 1))}`;
  const fields = ["departure_date", "nights", "price", "currency", "price_level", "quoted_on", "implausible"];
  const lines = cells.map((cell) => [...fields.map((name) => cell[name]), offerName(cell.offer)]);
  return heading(label, csvButton(label, [[...fields, "offer"], ...lines]));
}

const legend = ({ cells, cheapest }) => [
  cheapest && el("p", {}, `★ ${t("Cheapest: {0} on {1}", money(cheapest.price, cheapest.currency), day(cheapest.departure_date))}`),
  note(t("In {0}. Green is low for the route, and red is high. A dash has no recent price.", cells[0].currency)),
];

function paging({ first, asOf }, asked) {
  const from = (days) => link({ ...asked, date: null, from: addDays(first, days) });
  return row(first > asOf && el("a", { href: from(-DAYS) }, `← ${t("Earlier")}`), el("a", { href: from(DAYS) }, `${t("Later")} →`));
}

const nothingOnSale = (found, asked) => [
  warnings([t("No departure in the six weeks from {0} has a recent price.", day(found.first))]),
  paging(found, asked),
  found.last < found.asOf && el("a", { href: link({ ...asked, as_of: found.last }) }, t("See the prices of {0}", day(found.last))),
];
