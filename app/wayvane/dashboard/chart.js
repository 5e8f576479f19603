// A history that runs into its forecast and bands.

import { el } from "./dom.js";
import { compact, moment, number } from "./format.js";

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
const faint = (name, opacity) => `${colour(name)}${opacity}`;

/**
 * `past` is a list of [time, value]. `future` is a list of [time, middle, low, high, wider low, wider high],
 * with a name in `bands` for each pair. `marks` are days to shade.
 */
export function forecastChart({ label, past, future, bands, marks = [], stepped = false }) {
  const seconds = (time) => moment(time) / 1000;
  const blank = Array(1 + 2 * bands.length).fill(null);
  const rows = [
    ...past.map(([time, value], n) => [seconds(time), value, ...(n === past.length - 1 ? blank.map(() => value) : blank)]),
    ...future.map(([time, ...values]) => [seconds(time), null, ...values]),
  ];
  const hourly = rows.length > 1 && rows.at(-1)[0] - rows.at(-2)[0] < 86_400;
  const value = (_, each) => number(each);
  const line = { width: 2, value, points: { show: false } };
  const edge = (name) => ({ label: name, value, width: 0, stroke: "transparent", points: { show: false }, class: "edge" });
  const axis = { stroke: () => colour("--soft"), grid: { stroke: () => colour("--line"), width: 1 }, ticks: { show: false } };
  const options = {
    width: 300,
    height: 260,
    tzDate: (time) => uPlot.tzDate(new Date(time * 1000), "Etc/UTC"),
    cursor: { drag: { x: false } },
    series: [
      { label: "Date", value: (_, time) => (time == null ? "–" : new Date(time * 1000).toISOString().slice(0, hourly ? 16 : 10).replace("T", " ")) },
      { ...line, label: "Seen", stroke: () => colour("--ink"), ...(stepped && { paths: uPlot.paths.stepped({ align: 1 }) }) },
      { ...line, label: "Forecast", stroke: () => colour("--accent") },
      ...bands.flatMap((name) => [edge(`${name} from`), edge("to")]),
    ],
    bands: bands.map((_, n) => ({ series: [4 + 2 * n, 3 + 2 * n], fill: () => faint("--accent", n ? "1f" : "38") })),
    axes: [
      { ...axis, space: 70, values: [[86_400 * 365, "{YYYY}"], [86_400 * 28, "{MMM} {YY}"], [86_400, "{D} {MMM}"], [1, "{WWW} {H}h"]] },
      { ...axis, values: (_, ticks) => ticks.map((tick) => (tick >= 10_000 ? compact(tick) : tick.toLocaleString("en"))) },
    ],
    hooks: { drawClear: [(plot) => shade(plot, marks.map(seconds), hourly)] },
  };
  const element = el("div", { class: "chart", role: "img", "aria-label": label });
  const plot = new uPlot(options, rows[0].map((_, column) => rows.map((each) => each[column])), element);
  const watcher = new ResizeObserver(() => {
    if (element.isConnected) return plot.setSize({ width: element.clientWidth, height: options.height });
    watcher.disconnect();
    plot.destroy();
  });
  watcher.observe(element);
  return element;
}

function shade(plot, days, hourly) {
  const { ctx, bbox } = plot;
  ctx.fillStyle = faint("--warn", "2e");
  for (const start of days.map((time) => time - (hourly ? 0 : 43_200))) {
    const [left, right] = [start, start + 86_400].map((time) => Math.min(plot.valToPos(time, "x", true), bbox.left + bbox.width));
    ctx.fillRect(left, bbox.top, right - left, bbox.height);
  }
}
