import { pin, reopen } from "../address.js";
import { may, post, stored, upload } from "../api.js";
import { forecastChart } from "../chart.js";
import { awaited, badge, card, el, failure, figures, folded, note, provenance, region, row } from "../dom.js";
import { day, dayAndTime, percent, whole } from "../format.js";
import { form, input, question, readInto, select, textarea } from "../forms.js";
import { t } from "../language.js";
import { table } from "../tables.js";

export const title = t("Flow");
export const about = t("How many will pass through a hub, with intervals and what moves them.");
export const views = { hubs: [t("Stored hubs"), hubs], own: [t("A series of your own"), ownSeries] };

const PAST = 120;
const SAMPLE = ["month, passengers", ...[410, 425, 460, 455, 490, 520, 575, 590].map((count, n) => `2026-0${n + 1}, ${count}`)].join("\n");
const EFFECTS = { level: t("Level"), season: t("Season"), holidays: t("Holidays"), inputs: t("Inputs") };

const sharedFields = (asked) => [
  input(t("Steps ahead"), "horizon", asked.horizon, { placeholder: t("Usual"), inputmode: "numeric" }),
  select(t("Totals by"), "every", asked.every, [["", t("Step")], ["day", t("Day")], ["week", t("Week")], ["month", t("Month")], ["year", t("Year")]]),
  input(t("Capacity"), "capacity", asked.capacity, { inputmode: "numeric" }),
  input(t("Holidays of"), "calendars", asked.calendars, { placeholder: "CN, AU-NSW" }),
];

async function hubs(asked) {
  const [entries, inputs, mayFeed] = await Promise.all([stored("flow"), stored("flow-inputs"), may("feed")]);
  if (!entries.length) return awaited([t("No hubs are stored yet."), " ", el("a", { href: "#flow/own" }, t("A series of your own"))]);
  const names = entries.map((each) => each.names.hub);
  pin(asked, { hub: asked.hub ?? names[0] });

  // The hubs of a sum are `hub`, `hub1`, `hub2` and so on. A what-if is `if.` and its input's name.
  const chosen = [...new Set(Object.keys(asked).filter((name) => /^hub\d*$/.test(name)).map((name) => asked[name]))];
  const others = [["", "–"], ...names];
  const hubFields = [...chosen, ""].map((hub, n) => (n ? select(t("Plus"), `hub${n}`, hub, others) : select(t("Hub"), "hub", hub, names)));
  const known = [...new Set(inputs.filter(({ names }) => chosen.includes(names.hub)).map(({ names }) => names.name))];
  const whatIfFields = known.map((name) => input(t("What if {0} is", name), `if.${name}`, asked[`if.${name}`], { placeholder: "0 0 1", size: 12 }));
  const whatIfs = known.filter((name) => asked[`if.${name}`]).map((name) => [name, asked[`if.${name}`].trim().split(/[\s;]+/)]);

  const request = { ...(chosen.length > 1 ? { hubs: chosen } : { hub: chosen[0] }), inputs: Object.fromEntries(whatIfs) };
  if (whatIfs.length) request.horizon = asked.horizon ?? whatIfs[0][1].length;
  const newest = entries.filter((each) => chosen.includes(each.names.hub)).map((each) => each.last).sort()[0];
  return [
    question([hubFields, sharedFields(asked), whatIfFields], t("Forecast")),
    await forecast(asked, request, newest).catch(failure),
    mayFeed && asked.calendars && keepCalendars(chosen, asked.calendars),
  ];
}

function keepCalendars(hubs, codes) {
  const result = region();
  const keep = async () => void (await post("hubs/calendars", { hubs, calendars: codes.split(/[\s,]+/) }, "PUT"), reopen());
  return [form([], t("Keep these holidays for the hub"), () => result.show(keep)), result];
}

function ownSeries(asked) {
  const [text, result] = [asked.series ?? SAMPLE, region()];
  const header = /^\s*\d/.test(text) ? `timestamp${text.match(/[\t;,]/)?.[0] ?? ","}passengers\n` : "";
  readInto(result, async (options) => forecast(asked, { history: await (await upload("flow/series", options, header + text.trim())).json() }));
  const label = asked.series ? t("Dates and counts, pasted from a spreadsheet") : t("Paste dates and counts from a spreadsheet. These are made up.");
  return [question([textarea(label, "series", text), sharedFields(asked)], t("Forecast")), result];
}

async function forecast({ horizon, every, capacity, calendars }, request, newest) {
  const answer = await post("flow/forecast", { horizon, every, capacity, calendars, levels: [80, 95], past: PAST, explain: true, ...request });
  const { points, peak } = answer;
  const when = points.some((point) => !point.timestamp.endsWith("00:00:00")) ? dayAndTime : day;
  const daysOff = answer.holidays.filter((holiday) => holiday.day_off);
  const feasts = [...new Map(daysOff.toReversed().map((holiday) => [holiday.name, holiday.date]))].reverse();
  const chart = forecastChart({
    label: t("Passengers"),
    past: every ? [] : answer.past.slice(-Math.max(3 * points.length, 36)).map(({ timestamp, passengers }) => [timestamp, passengers]),
    future: points.map(({ timestamp, passengers, intervals }) => [timestamp, passengers, ...intervals[80], ...intervals[95]]),
    bands: ["80%", "95%"],
    marks: !every && /minute|hour|daily/.test(answer.frequency) ? daysOff.map((holiday) => holiday.date) : [],
  });
  const columns = [
    [t("Date"), "timestamp", (time, point) => [when(time), point.whole === false && [" ", badge(t("part only"), "warn")]]],
    [t("Passengers"), "passengers", whole],
    ...[80, 95].flatMap((level) => [t("{0} from", `${level}%`), t("{0} to", `${level}%`)].map((name, end) => [name, (point) => point.intervals[level][end], whole])),
    ...(answer.parts ?? []).map((part) => [part.hub, (point) => part.points[points.indexOf(point)].passengers, whole]),
    ...Object.entries(EFFECTS).map(([name, text]) => [text, (point) => point.effects?.[name], whole]),
  ];
  return [
    provenance(answer, newest ?? answer.past.at(-1)?.timestamp),
    card(
      null,
      figures(
        [t("Peak"), whole(peak.passengers)],
        [t("On"), when(peak.timestamp)],
        [t("In all"), whole(points.reduce((sum, point) => sum + point.passengers, 0))],
        [t("Highest chance over capacity"), capacity && percent(Math.max(...points.map((point) => point.over_capacity_probability)))],
      ),
      chart,
      row(feasts.map(([name, date]) => badge(`${day(date)}: ${name}`, "warn"))),
    ),
    card(null, table(t("The forecast, and what makes it up"), points, columns), folded(t("Methods"), note(Object.entries(answer.weights).map(([name, weight]) => `${name} ${percent(weight)}`).join(", ")))),
  ];
}
