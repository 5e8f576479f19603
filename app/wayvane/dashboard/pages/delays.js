import { example, post, send, stored } from "../api.js";
import { asking, badge, button, card, el, figures, input, message, note, nothingStored, pair, provenance, region, row, select, table } from "../dom.js";
import { percent } from "../format.js";

export const title = "Delays";
export const about = "How late a flight will arrive, from whatever is known at the time.";

const TONES = ["good", "warn", "warn", "bad", "bad"];
const LEADS = [["", "Now"], [1440, "A day before"], [120, "Two hours before"], [-30, "30 minutes after"]];
const LISTED = 200;

export async function render() {
  const airports = (await stored("flights")).sort((a, b) => b.rows - a.rows);
  if (!airports.length) return nothingStored("flights");
  const flight = await opening(airports);
  const text = (label, name, size, more) => input(label, name, { value: flight[name], size, ...more });
  const optional = { placeholder: "Stored" };
  const fields = [
    text("Date", "flight_date", null, { type: "date", required: true }),
    text("Carrier", "carrier", 4, { required: true }),
    text("Number", "flight_number", 5, { required: true }),
    text("From", "origin", 5, optional),
    text("To", "destination", 5, optional),
    text("Leaves", "sched_dep", 5, optional),
    text("Arrives", "sched_arr", 5, optional),
    select("As known", "lead_minutes", LEADS, 120),
  ];
  return [asking(fields, "Grade", async (values) => graded(await post("delay/grade", { ...values, explain: true }))), schedule()];
}

/** The demo's flight if it is stored, or else a made-up one between the busiest airports. */
async function opening([busiest, second = busiest]) {
  const flight = await example("/delay/grade");
  const route = { origin: busiest.names.origin, destination: second.names.origin, sched_dep: "17:00", sched_arr: "20:00" };
  return post("delay/grade", flight).then(() => flight, () => ({ flight_date: busiest.last, carrier: "XX", flight_number: "1", ...route }));
}

function graded(answer) {
  const bars = answer.probabilities.map((share, grade) => [
    el("span", {}, answer.labels[grade]),
    el("div", {}, el("div", { class: `bar ${TONES[grade]}`, share })),
    el("strong", { class: "number" }, percent(share, 1)),
  ]);
  const reasons = answer.reasons.map(({ effect, text }) =>
    el("p", {}, badge(`${effect > 0 ? "+" : ""}${Math.round(effect * 100)} points`, effect > 0 ? "bad" : "good"), " ", text),
  );
  const outcome = answer.actual_delay == null ? answer.status : `landed ${answer.actual_delay} minutes late`;
  return [
    provenance(answer),
    pair(
      card("Arrival delay", el("div", { class: "bars" }, bars), note(`Based on: ${answer.information.join(", ")}. Status: ${outcome}.`)),
      card(
        "What to expect, and why",
        figures({
          "15 minutes late or more": percent(answer.late_probability),
          Cancelled: percent(answer.cancellation_probability, 1),
          "Median delay": `${answer.median_delay} min`,
          "Nine in ten within": `${answer.p90_delay} min`,
        }),
        reasons.length ? reasons : note("Nothing sets this flight apart from the usual."),
      ),
    ),
  ];
}

function schedule() {
  const result = region();
  const take = ([file]) => file && result.show(() => ranked(file));
  const drop = el(
    "label",
    {
      class: "drop",
      ondragover: (event) => event.preventDefault(),
      ondrop: (event) => (event.preventDefault(), take(event.dataTransfer.files)),
    },
    "Drop a schedule here: CSV, xlsx or Parquet, with flight_date, carrier and flight_number.",
    el("input", { type: "file", onchange: ({ target }) => take(target.files) }),
  );
  return card("A whole schedule", drop, result);
}

async function ranked(file) {
  const answered = (format) => send(`delay/grade/file?format=${format}`, { method: "POST", body: file });
  const all = await (await answered("json")).json();
  const failed = all.filter((flight) => flight.error);
  const flights = all.filter((flight) => !flight.error).sort((a, b) => b.late_probability - a.late_probability);
  const theirs = Object.keys(all[0]).slice(0, Math.min(Object.keys(all[0]).findIndex((name) => /^(answer_)?grade$/.test(name)), 7));
  const rows = flights.slice(0, LISTED).map((flight) => ({
    ...Object.fromEntries(theirs.map((name) => [name, String(flight[name] ?? "")])),
    "15 min or more": percent(flight.late_probability),
    "Most likely": badge(flight.answer_label ?? flight.label, TONES[flight.answer_grade ?? flight.grade]),
    Cancelled: percent(flight.cancellation_probability, 1),
  }));
  const saving = region();
  async function download() {
    const link = el("a", { href: URL.createObjectURL(await (await answered("csv")).blob()), download: "graded.csv" });
    link.click();
    URL.revokeObjectURL(link.href);
  }
  return [
    failed.length > 0 && message(`${failed.length} of ${all.length} rows have no answer. The first: ${failed[0].error}`, "warn"),
    row(
      button("Download all as CSV", () => saving.show(download)),
      all.some((flight) => flight.simulated) && badge("Simulated data", "warn"),
      note(`The ${rows.length} riskiest of ${flights.length} flights.`),
    ),
    saving,
    rows.length > 0 && table(rows, "Flights by risk"),
  ];
}
