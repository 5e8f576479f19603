import { post, stored } from "../api.js";
import { asking, card, el, input, note, nothingStored, pair, provenance, scrolling, table } from "../dom.js";
import { number, percent } from "../format.js";

export const title = "Transit cards";
export const about = "Where each city’s cards are used, in periods of which only the totals are known, or nothing.";

const MOST_CITIES = 40;

export async function render() {
  if (!(await stored("cards")).length) return nothingStored("card matrices");
  return asking([input("A day in the period (default: after the latest matrix)", "period", { type: "date" })], "Estimate", estimate);
}

async function estimate(request) {
  const answer = await post("cards/distribution", { ...request, top: 8 });
  const listed = (flows, label) => {
    const rows = flows.map(({ issuer, city, transactions, change }) => ({
      "Cards of": issuer,
      "Used in": city,
      Transactions: Math.round(transactions),
      Change: (change > 0 ? "+" : "") + number(Math.round(change)),
    }));
    return card(label, rows.length ? table(rows, label) : note("None."));
  };
  const some = answer.cities.length > MOST_CITIES ? ` These are the ${MOST_CITIES} largest of ${answer.cities.length} cities.` : "";
  return [
    provenance(answer),
    card(
      `Shares of each city’s transactions, in the period from ${answer.period}`,
      heatMap(answer),
      note(`Rows are the cards’ home cities, and columns where they are used. Local use is left out of the colours.${some}`),
    ),
    pair(listed(answer.largest_changes, `Largest changes since ${answer.latest_matrix}`), listed(answer.largest_flows, "Largest flows")),
  ];
}

function heatMap({ cities, shares, transactions, ranges }) {
  const sizes = transactions.map((cells) => cells.reduce((sum, each) => sum + each));
  const shown = [...cities.keys()].sort((a, b) => sizes[b] - sizes[a]).slice(0, MOST_CITIES);
  const strongest = Math.max(1e-9, ...shown.flatMap((i) => shown.filter((j) => j !== i).map((j) => shares[i][j])));
  function cell(i, j) {
    const [middle, low, high] = [transactions, ranges.low, ranges.high].map((matrix) => number(Math.round(matrix[i][j])));
    const title = `${cities[i]} in ${cities[j]}: ${middle} (${ranges.level}%: ${low} to ${high})`;
    return el("td", i === j ? { title, class: "local" } : { title, share: Math.sqrt(shares[i][j] / strongest) }, percent(shares[i][j], 1));
  }
  const head = el("tr", {}, el("th"), shown.map((j) => el("th", { scope: "col" }, cities[j])));
  const body = shown.map((i) => el("tr", {}, el("th", { scope: "row" }, cities[i]), shown.map((j) => cell(i, j))));
  return scrolling("The matrix", el("table", { class: "heat" }, el("thead", {}, head), el("tbody", {}, body)));
}
