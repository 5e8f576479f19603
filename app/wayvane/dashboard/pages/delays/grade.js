// How a flight's grade is asked for and shown.

import { bars } from "../../chart.js";
import { badge, card, el, figures, note } from "../../dom.js";
import { day, percent } from "../../format.js";
import { select } from "../../forms.js";
import { remark, t } from "../../language.js";

export const TONES = ["good", "warn", "warn", "bad", "bad"];
export const STATUSES = { scheduled: t("Scheduled"), departed: t("Departed"), landed: t("Landed"), diverted: t("Diverted"), cancelled: t("Cancelled") };
const SOURCES = {
  schedule: t("the schedule"),
  traffic: t("recent flights"),
  weather: t("weather reports"),
  forecast: t("the weather forecast"),
  aircraft: t("the aircraft"),
  announced: t("the announced time"),
  overdue: t("its not having left"),
  departure: t("its departure"),
};

export const asKnown = (chosen) =>
  select(t("As known"), "lead_minutes", chosen, [["", t("Now")], [1440, t("A day before")], [120, t("Two hours before")], [-30, t("30 minutes after")]]);
export const eventChoice = (chosen) => select(t("Delay of"), "event", chosen, [["", t("Arrival, if known")], ["departure", t("Departure")]]);

export const lateness = (minutes) => (minutes > 0 ? t("{0} min late", minutes) : minutes < 0 ? t("{0} min early", -minutes) : t("On time"));

export function gradeCards(answer) {
  const { carrier, flight_number: number, origin, destination, flight_date: date, sched_dep: leaves } = answer.graded;
  const outcome = [STATUSES[answer.status], answer.actual_delay != null && lateness(answer.actual_delay)].filter(Boolean).join(", ");
  const reasons = answer.reasons.map(({ effect, text }) =>
    el("p", {}, badge(t("{0} points", `${effect > 0 ? "+" : ""}${Math.round(effect * 100)}`), effect > 0 ? "bad" : "good"), " ", text),
  );
  const grades = answer.probabilities.map((share, grade) => [remark(answer.labels[grade]), share, TONES[grade]]);
  return [
    card(
      `${carrier}${number} · ${origin} → ${destination} · ${day(date)} ${leaves}`,
      el("p", {}, badge(outcome, answer.status === "cancelled" ? "bad" : "")),
      answer.status !== "scheduled" && answer.status !== "departed" && note(t("The flight is over. This is its last forecast.")),
      bars(answer.event === "arrival" ? t("Arrival delay") : t("Departure delay"), grades, (share) => percent(share, 1), 1),
      note(t("Based on: {0}.", answer.information.map((name) => SOURCES[name]).join(", "))),
    ),
    card(
      t("What to expect, and why"),
      figures(
        [t("15 minutes late or more"), percent(answer.late_probability)],
        [t("3 hours late or more"), answer.over && percent(answer.over[180], 1)],
        [t("Chance of cancellation"), answer.status === "scheduled" && percent(answer.cancellation_probability, 1)],
        [t("Median"), lateness(answer.median_delay)],
        [t("Nine in ten, at worst"), lateness(answer.p90_delay)],
      ),
      reasons.length ? reasons : note(t("Nothing sets this flight apart from the usual.")),
    ),
  ];
}
