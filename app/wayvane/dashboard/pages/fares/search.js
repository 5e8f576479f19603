// Choosing among the stored routes and offers.

import { pin } from "../../address.js";
import { busiest, get, query } from "../../api.js";
import { addDays } from "../../format.js";
import { input, question, select } from "../../forms.js";
import { t } from "../../language.js";

const distinct = (values) => [...new Set(values)].filter((each) => each != null).sort((a, b) => (a > b) - (a < b));

export function flightName({ airline, flight_number: number, departure_time: time }) {
  if (!airline) return number ?? time;
  return `${airline}${airline.length > 2 || !number ? " " : ""}${number ?? time ?? ""}`.trim();
}

export function offerName(offer) {
  const { origin, destination, stops, bags, seller } = offer;
  const stopping = stops != null && (stops ? t("{0} stop(s)", stops) : t("Non-stop"));
  return [`${origin} → ${destination}`, flightName(offer), stopping, bags != null && t("{0} bag(s)", bags), seller].filter(Boolean).join(" · ");
}

async function today() {
  const { newest_data: newest, data_age_days: age } = (await get("health")).tasks.fares;
  return newest ? addDays(newest, age) : new Date().toISOString().slice(0, 10);
}

/** The form, and the request's fields that it stands for. Nothing, if no fares are stored. */
export async function search(asked, { withStay }) {
  const routes = (await busiest("fares")).map(({ names, last }) => ({ ...names, last, name: `${names.origin} → ${names.destination}` }));
  if (!routes.length) return null;
  const { origin, destination, last, name } = routes.find((each) => each.name === asked.route) ?? routes[0];
  const [offers, now] = await Promise.all([get(`fares/offers?${query({ origin, destination })}`), today()]);
  pin(asked, { route: name });

  const [fields, request] = [[select(t("Route"), "route", name, routes.map((each) => each.name))], { origin, destination }];
  function choice(label, field, values, any, usual = values[0]) {
    const chosen = values.find((value) => `${value}` === asked[field]) ?? (any ? undefined : usual);
    if (values.length > 1 || (field === "nights" && values.length)) fields.push(select(label, field, chosen, [...(any ? [["", any]] : []), ...values]));
    return chosen;
  }
  const of = (field) => distinct(offers.map((offer) => offer[field]));
  const flight = choice(t("Flight"), "flight", distinct(offers.map(flightName)), t("Lowest of all"));
  if (flight) {
    const { airline, flight_number, departure_time } = offers.find((offer) => flightName(offer) === flight);
    Object.assign(request, { airline, flight_number, departure_time });
  }
  request.cabin = choice(t("Cabin"), "cabin", of("cabin"), null, of("cabin").includes("economy") ? "economy" : undefined);
  request.currency = choice(t("Currency"), "currency", of("currency"));
  request.seller = choice(t("Seller"), "seller", of("seller"), t("Any"));
  request.max_stops = choice(t("Stops, at most"), "max_stops", of("stops"), t("Any"));
  request.bags = choice(t("Bags, at least"), "bags", of("bags"), t("Any"));
  if (withStay) request.nights = choice(t("Nights"), "nights", of("nights"), offers.some((offer) => offer.nights == null) && t("One-way"));

  const asOf = asked.as_of ?? now;
  const first = asked.from > asOf ? asked.from : asOf;
  fields.push(input(t("Leaving from"), "from", asked.from, { type: "date" }), input(t("As seen on"), "as_of", asked.as_of, { type: "date", max: now }));
  return { form: question(fields, t("Show")), request: { ...request, as_of: asked.as_of }, asOf, first, last, stays: of("nights") };
}
