import { post, stored } from "../api.js";
import { forecastChart } from "../chart.js";
import { asking, badge, card, el, figures, input, note, nothingStored, pair, provenance, region, row, select, message } from "../dom.js";
import { addDays, day, number, percent, weekday } from "../format.js";

export const title = "Fares";
export const about = "What each departure costs, where its price is heading, and whether to buy now.";

const WEEKS = 6;
const TONES = { low: "good", typical: "", high: "bad" };

export async function render() {
  const routes = (await stored("fares")).sort((a, b) => b.rows - a.rows);
  if (!routes.length) return nothingStored("fares");
  const fields = [
    select("Route", "route", routes.map(({ names }, n) => [n, `${names.origin} → ${names.destination}`])),
    input("Flight", "flight_number", { placeholder: "Lowest of all", size: 11 }),
    input("Currency", "currency", { placeholder: "Any", size: 5 }),
    input("Cabin", "cabin", { placeholder: "economy", size: 9 }),
    input("Nights", "nights", { placeholder: "One-way", size: 7, inputmode: "numeric" }),
  ];
  return asking(fields, "Show", ({ route, ...chosen }) => overview({ ...routes[route].names, ...chosen, as_of: routes[route].last }));
}

async function overview(trip) {
  const answer = await post("fares/predict", { ...trip, departure_to: addDays(trip.as_of, 7 * WEEKS), horizon_days: 14 });
  const onSale = answer.departures.filter((departure) => departure.available);
  if (!onSale.length) return [message(`Nothing was on sale for the ${WEEKS} weeks after ${trip.as_of}.`), provenance(answer)];

  const [advice, outlook] = [region(), region()];
  function choose(departure) {
    const asked = post("fares/advice", { ...trip, departure_date: departure.departure_date, flex_days: 3 });
    advice.show(async () => adviceOf(await asked));
    outlook.show(async () => outlookOf(departure, await asked));
  }
  const further = onSale.slice(Math.floor(onSale.length / 2)).sort((a, b) => b.current_price - a.current_price);
  const first = further[Math.floor(further.length / 6)]; // dear and weeks away, where advice matters most
  choose(first);
  const legend = note(`In ${answer.currency}, as seen on ${day(trip.as_of, { year: "numeric" })}. Green is cheap, red is dear.`);
  return [
    provenance(answer),
    pair(card("Departures", calendar(answer.departures, first, choose), legend), card("Buy or wait", advice)),
    card(null, outlook),
  ];
}

function calendar(departures, first, choose) {
  const prices = [...new Set(departures.map((each) => each.current_price).filter(Boolean))].sort((a, b) => a - b);
  const buttons = departures.map((departure) => {
    const { departure_date: date, current_price: price, available, reason } = departure;
    function onclick({ currentTarget }) {
      for (const each of buttons) each.ariaPressed = String(each === currentTarget);
      choose(departure);
    }
    const shown = available ? Math.round(price).toLocaleString("en") : reason === "gone" ? "gone" : "–";
    const share = available ? prices.indexOf(price) / Math.max(prices.length - 1, 1) : null;
    const state = { disabled: !available, "aria-pressed": String(departure === first), "aria-label": `${day(date)}: ${shown}` };
    return el("button", { share, onclick, ...state }, el("small", {}, day(date, {})), shown);
  });
  const names = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"].map((name) => el("span", { class: "note" }, name));
  const before = Array.from({ length: weekday(departures[0].departure_date) }, () => el("span"));
  return el("div", { class: "calendar" }, names, before, buttons);
}

function adviceOf(advice) {
  const money = (amount) => amount != null && `${number(Math.abs(amount) >= 100 ? Math.round(amount) : amount)} ${advice.currency}`;
  const [cheaper] = advice.cheaper_departures;
  const record = advice.track_record;
  const waits = advice.action === "wait";
  return [
    row(
      el("p", { class: `verdict ${waits ? "accent" : "good"}` }, waits ? "Wait" : "Buy now"),
      advice.price_level && badge(`${money(advice.price)} is ${advice.price_level}`, TONES[advice.price_level]),
    ),
    el("p", {}, advice.reason),
    figures({
      "Chance of a lower price": advice.drop_probability != null && percent(advice.drop_probability),
      "Expected saving": money(advice.expected_saving),
      "Chance of paying more": advice.loss_probability != null && percent(advice.loss_probability),
      "Typical range": advice.typical_range?.map(number).join(" – ") ?? false,
      "Buy at": money(advice.target_price),
      "Look again by": waits && day(advice.look_again),
    }),
    cheaper && message(`Leaving on ${day(cheaper.departure_date)} is ${money(cheaper.saving)} cheaper.`, "good"),
    record && note(`In its backtest this advice saved ${percent(record.mean_saving, 1)}, and ${percent(record.paid_more, 1)} of travellers paid more.`),
  ];
}

function outlookOf(departure, advice) {
  const label = `The price of leaving on ${day(departure.departure_date)}`;
  const past = advice.price_history.map(({ date, price }) => [date, price]);
  const future = departure.days.map(({ date, p10, p50, p90 }) => [date, p50, p10, p90]);
  return [el("h2", {}, label), forecastChart({ label, past, future, bands: ["80%"], stepped: true })];
}
