// Tables, and taking results away as files.

import { button, el, note, region, row, scrolling } from "./dom.js";
import { number } from "./format.js";
import { t } from "./language.js";

const SHOWN = 300;

export function save(blob, name) {
  const link = el("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. */
function csvCell(value) {
  if (typeof value === "number") return value;
  return `"${String(value ?? "").replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
}

export function csvButton(label, lines) {
  const text = () => `\uFEFF${lines.map((cells) => cells.map(csvCell).join(",")).join("\r\n")}\r\n`;
  return button("CSV", () => save(new Blob([text()], { type: "text/csv" }), `${label}.csv`), "quiet small");
}

/** Buttons for a file that the server writes. `fetchAs` takes a format. */
export function serverDownloads(name, fetchAs) {
  const faults = region();
  const download = (format) => faults.show(async () => save(await (await fetchAs(format)).blob(), `${name}.${format}`));
  return [["csv", "xlsx"].map((format) => button(t("Download {0}", format.toUpperCase()), () => download(format))), faults];
}

export const heading = (label, ...buttons) => el("div", { class: "row heading" }, el("h3", {}, label), buttons);

/**
 * A column is [title, value, show]. `value` is a row's field, or a function of the row, and is what a download has.
 * `show` makes a cell of the value and the row.
 */
export function table(label, rows, columns) {
  const values = rows.map((each) => columns.map(([, value]) => (typeof value === "function" ? value(each) : each[value])));
  const aligned = columns.map((_, place) => (values.some((cells) => typeof cells[place] === "number") ? "number" : null));
  const plain = (value) => (typeof value === "number" ? number(value) : value);
  const head = el("tr", {}, columns.map(([title], place) => el("th", { class: aligned[place], scope: "col" }, title)));
  const body = values.slice(0, SHOWN).map((cells, n) =>
    el("tr", {}, columns.map(([, , show = plain], place) => el("td", { class: aligned[place] }, cells[place] == null ? "" : show(cells[place], rows[n])))),
  );
  return [
    heading(label, csvButton(label, [columns.map(([title]) => title), ...values])),
    scrolling(label, el("table", {}, el("thead", {}, head), el("tbody", {}, body))),
    rows.length > SHOWN && row(note(t("These are the first {0} of {1}. The download has all.", SHOWN, rows.length))),
  ];
}

/** Of a row of an answered file. Where the user's column has the name of ours, ours comes later, with `answer_` before it. */
export function answered(fields, name) {
  while (Object.hasOwn(fields, `answer_${name}`)) name = `answer_${name}`;
  return fields[name];
}
