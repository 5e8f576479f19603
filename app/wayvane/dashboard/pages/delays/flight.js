import { pin } from "../../address.js";
import { busiest, example, post } from "../../api.js";
import { card, el, failure, figures, note, nothingStored, pair, provenance } from "../../dom.js";
import { percent } from "../../format.js";
import { input, question } from "../../forms.js";
import { t } from "../../language.js";
import { asKnown, eventChoice, gradeCards } from "./grade.js";

const HINT = t("Of a stored flight, the date and number are enough. For any other, give its route and times too.");

const newest = (airports) => airports.map((each) => each.last).sort().at(-1);

/** The names of a connection's fields begin with `prefix`. */
function flightFields(asked, airports, prefix = "") {
  const field = (label, name, more) => input(label, prefix + name, asked[prefix + name], { size: 6, placeholder: t("Stored"), ...more });
  const suggestions = airports.map(({ names }) => names.origin);
  return [
    input(t("Date"), `${prefix}flight_date`, asked[`${prefix}flight_date`] ?? newest(airports), { type: "date", required: true }),
    field(t("Flight"), "flight_number", { required: true, placeholder: "CA1831" }),
    field(t("From"), "origin", { suggestions }),
    field(t("To"), "destination", { suggestions }),
    field(t("Leaves"), "sched_dep"),
    field(t("Arrives"), "sched_arr"),
    field(t("Announced for"), "estimated_dep", { placeholder: "HH:MM" }),
  ];
}

/** The documentation's example, where that flight is stored. */
async function openOnExample(asked, airports) {
  const { flight_date, carrier, flight_number } = await example("/delay/grade");
  if (!airports.some(({ first, last }) => first <= flight_date && flight_date <= last)) return;
  const flight = { flight_date, flight_number: carrier + flight_number, lead_minutes: 120 };
  await post("delay/grade", flight).then(() => pin(asked, flight), (error) => error.status === 409 && Promise.reject(error));
}

export async function flight(asked) {
  const airports = await busiest("flights");
  if (!airports.length) return nothingStored();
  if (!asked.flight_number) await openOnExample(asked, airports);
  const graded = (answer) => [provenance(answer, newest(airports)), pair(gradeCards(answer))];
  return [
    question([flightFields(asked, airports), eventChoice(asked.event), asKnown(asked.lead_minutes)], t("Grade")),
    asked.flight_number ? await post("delay/grade", { ...asked, explain: true, thresholds: [180] }).then(graded, failure) : note(HINT),
  ];
}

export async function connection(asked) {
  const airports = await busiest("flights");
  if (!airports.length) return nothingStored();
  const leg = (title, prefix) => el("fieldset", {}, el("legend", {}, title), flightFields(asked, airports, prefix));
  const fields = [
    leg(t("Inbound flight"), "in."),
    leg(t("Onward flight"), "out."),
    input(t("Minutes from gate to gate"), "transfer_minutes", asked.transfer_minutes ?? 30, { required: true, inputmode: "numeric" }),
    input(t("As known at (UTC)"), "as_of", asked.as_of, { type: "datetime-local" }),
  ];
  const flightOf = (prefix) => ({
    ...Object.fromEntries(Object.entries(asked).filter(([name]) => name.startsWith(prefix)).map(([name, value]) => [name.slice(prefix.length), value])),
    explain: true,
  });
  const request = { inbound: flightOf("in."), outbound: flightOf("out."), transfer_minutes: asked.transfer_minutes, as_of: asked.as_of && `${asked.as_of}Z` };
  const shown = (answer) => [
    provenance(answer, newest(airports)),
    card(null, figures(
      [t("Chance of missing it"), percent(answer.miss_probability, 1)],
      [t("If both flights operate"), percent(answer.miss_probability_if_both_fly, 1)],
      [t("Minutes to spare"), String(answer.spare_minutes)],
    )),
    pair(gradeCards(answer.inbound)),
    pair(gradeCards(answer.outbound)),
  ];
  return [question(fields, t("Grade")), asked["in.flight_number"] ? await post("delay/connection", request).then(shown, failure) : note(HINT)];
}
