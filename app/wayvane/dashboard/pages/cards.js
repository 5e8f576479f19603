import { go, pin } from "../address.js";
import { post, stored } from "../api.js";
import { card, el, failure, figures, note, nothingStored, pair, provenance, scrolling } from "../dom.js";
import { day, money, percent, whole } from "../format.js";
import { input, question, select } from "../forms.js";
import { t } from "../language.js";
import { csvButton, heading, table } from "../tables.js";

export const title = t("Cards");
export const about = t("Where each city’s transit cards are used, in periods of which only the totals are known, or nothing.");
export const views = { matrix: [title, render] };

/** Of more cities, the matrix shows the largest, with the two that are chosen. */
const MOST_SHOWN = 150;

async function render(asked) {
  if (!(await stored("cards")).length) return nothingStored();
  const answer = await post("cards/distribution", { period: asked.period, measure: asked.measure, top: 8 }).catch((error) => error);
  const fields = [
    input(t("A day in the period"), "period", asked.period ?? answer.period, { type: "date" }),
    select(t("Measure"), "measure", asked.measure ?? answer.measure, [["transactions", t("Transactions")], ["amount", t("Money")]]),
  ];
  if (answer instanceof Error) return [question(fields, t("Estimate")), failure(answer)];
  pin(asked, { period: answer.period });

  const { cities, ranges, measure } = answer;
  const [cells, show] = measure === "amount" ? [answer.amounts, (each) => money(each)] : [answer.transactions, whole];
  const largest = answer.largest_flows[0] ?? { issuer: cities[0], city: cities[0] };
  const [from, to] = ["issuer", "city"].map((end) => cities.indexOf(cities.includes(asked[end]) ? asked[end] : largest[end]));
  fields.push(select(t("Cards of"), "issuer", cities[from], cities), select(t("Used in"), "city", cities[to], cities));
  const flows = (label, rows) =>
    card(null, table(label, rows, [[t("Cards of"), "issuer"], [t("Used in"), "city"], [t("Estimate"), measure, show], [t("Change"), "change", show]]));
  const level = `${ranges.level}%`;
  const net = cities.map((city, n) => ({ city, net: answer.net?.[n], low: ranges.net_low?.[n], high: ranges.net_high?.[n] }));
  return [
    question(fields, t("Estimate")),
    provenance(answer, answer.latest_matrix),
    card(
      null,
      figures(
        [t("{0} cards in {1}", cities[from], cities[to]), show(cells[from][to])],
        [t("{0} range", level), `${show(ranges.low[from][to])} – ${show(ranges.high[from][to])}`],
        [t("Share of their use"), percent(answer.shares[from][to], 1)],
      ),
      heatMap(answer, cells, [from, to], (issuer, city) => go({ ...asked, issuer, city })),
    ),
    answer.net && card(
      null,
      table(t("Net positions"), net, [[t("City"), "city"], [t("Net"), "net", show], [t("{0} from", level), "low", show], [t("{0} to", level), "high", show]]),
      note(t("What others’ cards spent in a city, less what its own spent elsewhere.")),
    ),
    pair(flows(t("Largest changes"), answer.largest_changes), flows(t("Largest flows"), answer.largest_flows)),
  ];
}

function heatMap({ cities, shares, period }, cells, [from, to], choose) {
  const sizes = cells.map((each, n) => (n === from || n === to ? Number.MAX_VALUE : each.reduce((sum, cell) => sum + cell)));
  const shown = [...cities.keys()].sort((a, b) => sizes[b] - sizes[a]).slice(0, MOST_SHOWN).sort((a, b) => a - b);
  const strongest = shown.reduce((most, i) => Math.max(most, ...shown.map((j) => (i === j ? 0 : shares[i][j]))), 1e-9);
  const cell = (i, j) => {
    const look = i === j ? { class: "local" } : { share: Math.sqrt(shares[i][j] / strongest) };
    return el("td", { ...look, "aria-current": i === from && j === to && "true", onclick: () => choose(cities[i], cities[j]) }, percent(shares[i][j], 1));
  };
  const head = el("tr", {}, el("th"), shown.map((j) => el("th", { scope: "col" }, cities[j])));
  const body = shown.map((i) => el("tr", {}, el("th", { scope: "row" }, cities[i]), shown.map((j) => cell(i, j))));
  const label = t("The period from {0}", day(period));
  const matrix = scrolling(label, el("table", { class: "heat" }, el("thead", {}, head), el("tbody", {}, body)));
  requestAnimationFrame(() => {
    const { offsetLeft, offsetTop } = matrix.querySelector("[aria-current]");
    matrix.scrollTo(offsetLeft - matrix.clientWidth / 2, offsetTop - matrix.clientHeight / 2);
  });
  return [
    heading(label, csvButton(label, [["issuer", ...cities], ...cities.map((city, n) => [city, ...cells[n]])])),
    matrix,
    note(t("Rows are the cards’ home cities, and columns where they are used. Touch a cell to read it.")),
    shown.length < cities.length && note(t("These are {0} of {1} cities. Choose any pair above.", shown.length, cities.length)),
  ];
}
