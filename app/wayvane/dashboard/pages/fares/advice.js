// One departure: whether to buy it, and where its price is heading.

import { may, post } from "../../api.js";
import { forecastChart } from "../../chart.js";
import { badge, el, figures, message, note, region, row } from "../../dom.js";
import { day, dayAndTime, money, percent } from "../../format.js";
import { form, input } from "../../forms.js";
import { t } from "../../language.js";
import { offerName } from "./search.js";

export const LEVELS = { low: [t("low"), "good"], typical: [t("typical")], high: [t("high"), "bad"] };

export async function departure(search, date) {
  const trip = { ...search, departure_date: date };
  const [advice, forecast, mayWatch] = await Promise.all([
    post("fares/advice", { ...trip, flex_days: 3 }),
    post("fares/predict", { ...trip, horizon_days: 14 }),
    may("watch"),
  ]);
  const future = (forecast.departures[0].days ?? []).map(({ date, p10, p50, p90 }) => [date, p50, p10, p90]);
  const past = advice.price_history.map(({ date, price }) => [date, price]);
  return {
    answers: [advice, forecast],
    advice: [adviceOf(advice), mayWatch && !search.as_of && watchForm(trip)],
    outlook: forecastChart({ label: t("The price of leaving on {0}", day(date)), past, future, bands: ["80%"], stepped: true }),
  };
}

function adviceOf(advice) {
  const sum = (amount) => amount != null && money(amount, advice.currency);
  const chance = (share) => share != null && percent(share);
  const { cheaper_departures: [cheaper], track_record: record, expected_saving: saving, offer } = advice;
  const waits = advice.action === "wait";
  return [
    row(
      el("p", { class: `verdict ${waits ? "accent" : "good"}` }, waits ? t("Wait") : t("Buy now")),
      el("strong", {}, sum(advice.price)),
      advice.price_level && badge(...LEVELS[advice.price_level]),
    ),
    offer && note(`${offerName(offer)} · ${t("Seen on {0}", dayAndTime(advice.quoted_at ?? advice.quoted_on))}`),
    el("p", {}, advice.reason),
    figures(
      [t("Chance of a lower price"), chance(advice.drop_probability)],
      [saving < 0 ? t("Expected cost of waiting") : t("Expected saving"), sum(saving && Math.abs(saving))],
      [t("Chance of paying more"), chance(advice.loss_probability)],
      [t("Typical range"), advice.typical_range?.map(sum).join(" – ")],
      [t("Buy at"), sum(advice.target_price)],
      [t("Or else on"), advice.give_up_on && day(advice.give_up_on)],
    ),
    cheaper && message(t("Leaving on {0} was {1} cheaper on {2}.", day(cheaper.departure_date), sum(cheaper.saving), day(cheaper.quoted_on)), "good"),
    record && note(t("On past fares this advice saved {0}, and {1} of travellers paid more.", percent(record.mean_saving, 1), percent(record.paid_more, 1))),
  ];
}

function watchForm(trip) {
  const result = region();
  const fields = [input(t("Alert at or under"), "max_price", "", { inputmode: "decimal" }), input(t("Your reference"), "reference", "")];
  const watch = async (values) => {
    const { id } = await post("watches", { ...trip, ...values });
    return message([t("Watch {0} is set.", id), " ", el("a", { href: "#fares/watches" }, t("Watches"))], "good");
  };
  return [form(fields, t("Watch this trip"), (values) => result.show(() => watch(values))), result];
}
