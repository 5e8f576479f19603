// Charts. Each can be saved as a picture or as its numbers.

import { button, el } from "./dom.js";
import { compact, dayAndTime, moment, number, written } from "./format.js";
import { t } from "./language.js";
import { csvButton, heading, save } from "./tables.js";

const HEIGHT = 260;
const DAY = 86_400;
const COLOURS = ["--accent", "--warn", "--good", "--bad", "--ink"];

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
const faint = (name, opacity) => `${colour(name)}${opacity}`;
const value = (_, each) => number(each);
const axis = { stroke: () => colour("--soft"), grid: { stroke: () => colour("--line"), width: 1 }, ticks: { show: false } };
const amounts = { ...axis, values: (_, ticks) => ticks.map((tick) => (tick >= 10_000 ? compact(tick) : number(tick))) };
const iso = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19);

function chart(label, options, rows, lines) {
  const element = el("div", { class: "chart", role: "img", "aria-label": label });
  const columns = options.series.map((_, column) => rows.map((each) => each[column] ?? null));
  const plot = new uPlot({ width: 300, height: HEIGHT, cursor: { drag: { x: false } }, ...options }, columns, element);
  let wasShown = false;
  const watcher = new ResizeObserver(() => {
    if (element.isConnected) return (wasShown = true), plot.setSize({ width: element.clientWidth, height: HEIGHT });
    if (wasShown) watcher.disconnect(), plot.destroy();
  });
  watcher.observe(element);
  const picture = button("PNG", () => plot.ctx.canvas.toBlob((blob) => save(blob, `${label}.png`)), "quiet small");
  return [heading(label, picture, csvButton(label, lines)), element];
}

/**
 * A history that runs into its forecast. `past` is a list of [time, value]. `future` is a list of
 * [time, middle, low, high, wider low, wider high], with a name in `bands` for each pair. `marks` are days to shade.
 */
export function forecastChart({ label, past, future, bands, marks = [], stepped = false }) {
  const seconds = (time) => moment(time) / 1000;
  const lines = [...past, ...future.map(([time, ...values]) => [time, null, ...values])];
  const rows = lines.map(([time, ...values]) => [seconds(time), ...values]);
  if (past.length) rows[past.length - 1].push(...Array(1 + 2 * bands.length).fill(past.at(-1)[1]));
  const hourly = rows.some(([time]) => time % DAY);
  const line = { width: 2, value, points: { show: false } };
  const edge = (name) => ({ ...line, label: name, width: 0, stroke: "transparent" });
  const series = [
    { label: t("Date"), value: (_, time) => (time == null ? "–" : dayAndTime(iso(time).slice(0, hourly ? 19 : 10))) },
    { ...line, label: t("Seen"), stroke: () => colour("--ink"), ...(stepped && { paths: uPlot.paths.stepped({ align: 1 }) }) },
    { ...line, label: t("Forecast"), stroke: () => colour("--accent") },
    ...bands.flatMap((name) => [edge(t("{0} from", name)), edge(t("{0} to", name))]),
  ];
  const tick = (time, step) =>
    step < DAY ? `${written(iso(time), { weekday: "short" })} ${iso(time).slice(11, 16)}`
    : written(iso(time), { year: "numeric", month: "short", day: step < 28 * DAY ? "numeric" : undefined });
  const options = {
    tzDate: (time) => uPlot.tzDate(new Date(time * 1000), "Etc/UTC"),
    series,
    bands: bands.map((_, n) => ({ series: [4 + 2 * n, 3 + 2 * n], fill: () => faint("--accent", n ? "1f" : "38") })),
    axes: [{ ...axis, space: 110, values: (_, ticks, __, ___, step) => ticks.map((time) => tick(time, step)) }, amounts],
    hooks: { drawClear: [(plot) => shade(plot, marks.map(seconds), hourly)] },
  };
  return chart(label, options, rows, [series.map((each) => each.label), ...lines]);
}

function shade(plot, days, hourly) {
  const { ctx, bbox } = plot;
  ctx.fillStyle = faint("--warn", "2e");
  for (const start of days.map((time) => time - (hourly ? 0 : DAY / 2))) {
    const [left, right] = [start, start + DAY].map((time) => Math.min(plot.valToPos(time, "x", true), bbox.left + bbox.width));
    ctx.fillRect(left, bbox.top, right - left, bbox.height);
  }
}

/** Each of `lines` is [name, points], and a point is [x, y]. The first line is the dashed one to compare with. */
export function lineChart(label, across, lines) {
  const places = [...new Set(lines.flatMap(([, points]) => points.map(([x]) => x)))].sort((a, b) => a - b);
  const rows = places.map((x) => [x, ...lines.map(([, points]) => points.find((point) => point[0] === x)?.[1])]);
  const style = (n) => (n ? { stroke: () => colour(COLOURS[(n - 1) % COLOURS.length]) } : { stroke: () => colour("--soft"), dash: [6, 5] });
  const series = [{ label: across, value }, ...lines.map(([name], n) => ({ label: name, value, width: 2, spanGaps: true, ...style(n) }))];
  const options = { series, scales: { x: { time: false } }, axes: [{ ...axis, label: across }, amounts] };
  return chart(label, options, rows, [series.map((each) => each.label), ...rows]);
}

/** Each row is [name, value, tone]. */
export function bars(label, rows, show = number, full = Math.max(...rows.map(([, each]) => each))) {
  const bar = ([name, each, tone = "accent"]) => [
    el("span", {}, name),
    el("div", {}, el("div", { class: `bar ${tone}`, share: each / full })),
    el("strong", { class: "number" }, show(each)),
  ];
  return [heading(label, csvButton(label, [["", label], ...rows.map((each) => each.slice(0, 2))])), el("div", { class: "bars" }, rows.map(bar))];
}
