// The charts and tables of a backtest. Each chart is drawn from those tables of the report that have its columns.

import { bars, lineChart } from "../chart.js";
import { remark, t } from "../language.js";
import { table } from "../tables.js";

const BASELINES = ["unchanged", "prior", "seasonal-naive", "ipf"];
const IN_OUR_WORDS = ["policy", "lead", "chance of", "share", "actual", "note"];
const MOST_LINES = 4;

const numbered = (fields, word) => Object.entries(fields).filter(([name]) => name.startsWith(word)).map(([name, y]) => [Number(name.slice(word.length)), y]);
const baselineFirst = (lines) => lines.toSorted(([a], [b]) => BASELINES.includes(b) - BASELINES.includes(a)).slice(0, MOST_LINES);
const grouped = (rows, field) => [...Map.groupBy(rows, (each) => each[field])];

const byHorizon = (word, across) => ({ title, rows }) => lineChart(remark(title), across, baselineFirst(rows.map((each) => [each.method, numbered(each, word)])));

function calibration(title, lines) {
  const highest = Math.max(...lines.flatMap(([, points]) => points.map(([x]) => x)));
  return lineChart(remark(title), t("Stated chance"), [[t("Perfect"), [[0, 0], [highest, highest]]], ...lines]);
}

const CHARTS = [
  [({ title, rows }) => "day 1" in rows[0] && title.includes("MAE"), byHorizon("day ", t("Days ahead"))],
  [({ title }) => title.includes("by steps ahead"), byHorizon("step ", t("Steps ahead"))],
  [
    ({ rows }) => "cross-city WAPE" in rows[0],
    ({ title, rows }) =>
      lineChart(remark(title), t("Periods since the latest matrix"), baselineFirst(grouped(rows, "method").map(([name, own]) => [name, own.map((each) => [each.age, each["cross-city WAPE"]])]))),
  ],
  [
    ({ rows }) => "skill" in rows[0],
    ({ title, rows }, method) => bars(`${remark(title)}: ${t("Error, where the baseline’s is 1")}`, rows.filter((each) => each.method === method).map((each) => [remark(each.lead), 1 - each.skill]), undefined, 1),
  ],
  [
    ({ rows }) => "stated" in rows[0],
    ({ title, rows }) => calibration(title, grouped(rows, "chance of").map(([name, own]) => [remark(name), own.map((each) => [each.stated, each.happened])])),
  ],
  [
    ({ rows }) => rows[0].share === "forecast",
    ({ title, rows }) => {
      const tenths = (said, seen) => Object.keys(said).filter(Number).map((tenth) => [said[tenth], seen[tenth]]);
      return calibration(title, grouped(rows, "lead").map(([lead, both]) => [remark(lead), tenths(...both)]));
    },
  ],
];

export const reportCharts = (tables, method) =>
  CHARTS.flatMap(([fits, draw]) => tables.filter((each) => each.rows.length && fits(each)).map((each) => draw(each, method)));

export function reportTable({ title, rows }) {
  const columns = [...new Set(rows.flatMap(Object.keys))].map((name) => [remark(name), name, IN_OUR_WORDS.includes(name) ? remark : undefined]);
  return table(remark(title), rows, columns);
}
