import { get, may, query, send, upload } from "../api.js";
import { button, card, figures, message, note, region, row, simulated, warnings } from "../dom.js";
import { day, whole } from "../format.js";
import { badRows, fileReader, form, input, question, select } from "../forms.js";
import { t } from "../language.js";
import { serverDownloads, table } from "../tables.js";

export const title = t("Data");
export const about = t("Upload a file, check what was understood, and see what is stored.");
export const views = { files: [title, render] };

const KINDS = [
  ["fares", t("Fares")],
  ["flights", t("Flights")],
  ["weather", t("Weather reports")],
  ["weather-forecasts", t("Weather forecasts")],
  ["flow", t("Passenger counts")],
  ["flow-inputs", t("Inputs for hubs")],
  ["cards", t("Card matrices")],
  ["card-totals", t("Card totals")],
];
const FILTERS = { origin: t("From"), destination: t("To"), airport: t("Airport"), hub: t("Hub"), issuer: t("Cards of"), city: t("City") };

async function render(asked) {
  const kind = KINDS.some(([name]) => name === asked.kind) ? asked.kind : "fares";
  const [mayFeed, mayRead, isAdmin] = await Promise.all(["feed", "read", "admin"].map(may));
  const [inventory, outcome] = [region(), region()];
  const refresh = () => inventory.show(() => (mayFeed && !mayRead ? note(t("The feed key cannot list what is stored.")) : listing(kind, isAdmin, outcome, refresh)));
  await refresh();
  const reader = fileReader(t("Drop a file here: CSV, a workbook, JSON or Parquet. Nothing is stored until you say so."), (file, options) =>
    preview((more) => upload(`data/${kind}`, [...options, ...more], file).then((response) => response.json()), refresh),
  );
  return [
    question(select(t("Kind"), "kind", kind, KINDS), t("Show")),
    card(t("Upload"), mayFeed ? reader : message(t("To upload, enter the feed key or the admin key at the top of the page."))),
    card(t("Stored"), inventory, outcome),
  ];
}

async function preview(importWith, refresh) {
  const report = await importWith([["dry_run", true]]);
  const result = region();
  const store = async () => {
    const done = await importWith(report.rejected ? [["skip_bad_rows", true]] : []);
    refresh();
    return message(t("Stored: {0} added, {1} updated, {2} unchanged.", ...[done.added, done.updated, done.unchanged].map(whole)), "good");
  };
  const hasGoodRows = report.rejected < report.rows_read;
  result.show(() => hasGoodRows && row(button(report.rejected ? t("Store without the bad rows") : t("Store"), () => result.show(store), "")));
  const understood = ({ columns, readings }) => [
    table(t("Understood"), Object.entries(columns), [[t("Column"), 0], [t("Taken from"), 1]]),
    Object.entries(readings).map((reading) => note(t("The file shows: {0}", reading.join("=")))),
  ];
  return [
    figures(
      [t("Rows read"), whole(report.rows_read)],
      [t("Left out"), whole(report.skipped)],
      [t("Bad rows"), whole(report.rejected)],
      [t("Dates"), report.first && `${day(report.first)} – ${day(report.last)}`],
    ),
    warnings([...report.warnings, report.ignored_columns.length && t("Ignored columns: {0}", report.ignored_columns.join(", "))]),
    report.files.slice(0, 1).map(understood),
    badRows(report.bad_rows, report.rejected),
    result,
  ];
}

async function listing(kind, isAdmin, outcome, refresh) {
  const [{ entries, rows, simulated: isSimulated }] = await get(`data?kind=${kind}`);
  if (!rows) return note(t("Nothing of this kind is stored."));
  const names = Object.keys(entries[0].names);
  const columns = [
    ...names.map((name) => [FILTERS[name] ?? t("Name"), (entry) => entry.names[name]]),
    [t("Rows"), "rows"],
    [t("First"), "first", day],
    [t("Last"), "last", day],
  ];
  const filters = names.filter((name) => FILTERS[name]).map((name) =>
    select(FILTERS[name], name, "", [["", t("Any")], ...new Set(entries.map((entry) => entry.names[name]))]),
  );
  const days = [input(t("First"), "first", "", { type: "date" }), input(t("Last"), "last", "", { type: "date" })];
  const deleting = form([filters, days], t("Preview deleting"), (chosen) => outcome.show(() => previewDeleting(kind, chosen, outcome, refresh)));
  deleting.oninput = () => outcome.show(() => null);
  return [
    row(simulated(isSimulated), isAdmin && serverDownloads(kind, (format) => send(`data/${kind}?format=${format}`))),
    table(t("{0} rows", whole(rows)), entries, columns),
    isAdmin && deleting,
  ];
}

async function previewDeleting(kind, chosen, outcome, refresh) {
  const count = async (dry_run) => (await (await send(`data/${kind}?${query({ ...chosen, dry_run })}`, { method: "DELETE" })).json()).deleted;
  const remove = async () => {
    const deleted = await count(false);
    refresh();
    return message(t("{0} rows were deleted.", whole(deleted)), "good");
  };
  const rows = await count(true);
  return rows ? row(button(t("Delete {0} rows", whole(rows)), () => outcome.show(remove), "danger")) : message(t("No rows match."));
}
