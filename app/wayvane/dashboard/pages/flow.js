import { post, stored } from "../api.js";
import { forecastChart } from "../chart.js";
import { asking, badge, card, el, figures, input, message, note, provenance, row, select } from "../dom.js";
import { day, number, percent } from "../format.js";

export const title = "Passenger flow";
export const about = "How many will pass through a hub, with intervals and the holidays that move them.";

const PAST = 120;
const SAMPLE = [410, 425, 460, 455, 490, 520, 575, 590].map((count, n) => `2026-0${n + 1}, ${count}`).join("\n");

export async function render() {
  const hubs = (await stored("flow")).map(({ names }) => names.hub);
  const steps = () => input("Steps ahead", "horizon", { placeholder: "Usual", size: 8, inputmode: "numeric" });
  const ofHub = [select("Hub", "hub", hubs), steps(), input("Capacity", "capacity", { placeholder: "None", size: 9, inputmode: "numeric" })];
  const pasted = [
    el("label", {}, "A date and a count on each line, four at least. These are made up.", el("textarea", { name: "series", rows: 5 }, SAMPLE)),
    steps(),
    input("Holidays of", "calendars", { placeholder: "Such as CN", size: 10 }),
  ];
  const ofSeries = ({ series, ...values }) => forecast({ ...values, history: series.trim().split(/\s*\n\s*/).map(observation) });
  return [
    hubs.length ? asking(ofHub, "Forecast", async (values) => card(null, await forecast(values))) : message("No hubs are stored yet, but a pasted series needs none."),
    card("A series of your own", asking(pasted, "Forecast it", ofSeries, { atOnce: !hubs.length })),
  ];
}

function observation(line) {
  const [, timestamp, count] = line.match(/^(\d{4}-\d\d(?:-\d\d)?(?:[T ]\d\d:\d\d(?::\d\d)?)?)[\s,;]+(\d+(?:\.\d+)?)$/) ?? [];
  if (!count) throw new Error(`“${line}” is not a date and a plain number, such as 2026-03-01, 1520.`);
  return { timestamp, passengers: Number(count) };
}

async function forecast(request) {
  const answer = await post("flow/forecast", { ...request, levels: [80, 95], past: PAST });
  const { points, peak, frequency } = answer;
  const daysOff = answer.holidays.filter((holiday) => holiday.day_off);
  const short = frequency === "hourly" || frequency === "daily";
  const when = (time) => (short ? day(time) : day(time, { year: "numeric" })) + (frequency === "hourly" ? ` ${time.slice(11, 16)}` : "");
  const chart = forecastChart({
    label: `${frequency} passengers, and their forecast`,
    past: answer.past.slice(-Math.max(3 * points.length, 36)).map(({ timestamp, passengers }) => [timestamp, passengers]),
    future: points.map(({ timestamp, passengers, intervals }) => [timestamp, passengers, ...intervals[80], ...intervals[95]]),
    bands: ["80%", "95%"],
    marks: short ? daysOff.map((holiday) => holiday.date) : [],
  });
  const feasts = [...new Map(daysOff.toReversed().map((holiday) => [holiday.name, holiday.date]))].reverse();
  return [
    provenance(answer),
    figures({
      Peak: number(Math.round(peak.passengers)),
      On: when(peak.timestamp),
      "Mean of each step": number(Math.round(points.reduce((sum, point) => sum + point.passengers, 0) / points.length)),
      "Highest chance over capacity": !!request.capacity && percent(Math.max(...points.map((point) => point.over_capacity_probability))),
    }),
    chart,
    feasts.length ? row(feasts.map(([name, date]) => badge(`${day(date, {})}: ${name}`, "warn"))) : note("No holidays fall in this window."),
  ];
}
