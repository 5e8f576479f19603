import { reopen } from "../../address.js";
import { get, send } from "../../api.js";
import { badge, button, card, note, region } from "../../dom.js";
import { day, dayAndTime, money } from "../../format.js";
import { t } from "../../language.js";
import { table } from "../../tables.js";
import { flightName } from "./search.js";

const PAGE = 10_000;
const TYPES = { buy: [t("Buy now"), "good"], price: [t("Price met"), "good"], gone: [t("Gone"), "bad"], deadline: [t("Deadline"), "warn"] };

async function newestFirst(path) {
  const all = [];
  for (let page; page?.length !== 0 && all.length % PAGE === 0; all.push(...page)) {
    page = (await get(`${path}?limit=${PAGE}&after=${all.at(-1)?.id ?? 0}`)).items;
  }
  return all.reverse();
}

export async function watches() {
  const [alerts, trips] = await Promise.all(["alerts", "watches"].map(newestFirst));
  const faults = region();
  const end = (id) => faults.show(async () => void (await send(`watches/${id}`, { method: "DELETE" }), reopen()));
  const price = (amount, { currency }) => money(amount, currency);
  const ofAlerts = [
    [t("Raised (UTC)"), "raised_at", dayAndTime],
    [t("Alert"), "type", (type) => badge(...TYPES[type])],
    [t("Watch"), "watch", String],
    [t("Your reference"), "reference"],
    [t("Departure"), "departure_date", day],
    [t("Price"), "price", price],
    [t("Why"), "reason"],
  ];
  const ofWatches = [
    [t("Watch"), "id", String],
    [t("Your reference"), "reference"],
    [t("Route"), (trip) => `${trip.origin} → ${trip.destination}`],
    [t("Flight"), flightName],
    [t("Departure"), "departure_date", day],
    [t("Alert at or under"), "max_price", price],
    [t("Open"), "open", (isOpen, { id }) => button(isOpen ? t("End") : t("Delete"), () => end(id), "quiet small")],
  ];
  return [
    faults,
    card(null, alerts.length ? table(t("Alerts"), alerts, ofAlerts) : note(t("No alert has been raised."))),
    card(null, trips.length ? table(t("Watches"), trips, ofWatches) : note(t("No trip is watched. Choose a departure in the calendar to watch it."))),
  ];
}
