// Forms, and files that the server's reader may have questions about.

import { go } from "./address.js";
import { button, el, failure, message, note, region, row } from "./dom.js";
import { day } from "./format.js";
import { remark, t } from "./language.js";
import { table } from "./tables.js";

const field = (tag, label, name, attributes, ...children) =>
  el("label", {}, label, el(tag, { name, id: `field-${name}`, ...attributes }, children));

export const textarea = (label, name, text) => field("textarea", label, name, { rows: 6 }, text);

export function input(label, name, value, { suggestions, ...attributes } = {}) {
  const list = suggestions && el("datalist", { id: `list-${name}` }, suggestions.map((each) => el("option", { value: each })));
  return [field("input", label, name, { value, list: list?.id, size: 8, ...attributes }), list];
}

/** Each option is a text, or a pair of a value and its text. */
export function select(label, name, chosen, options) {
  const items = options.map((each) => (Array.isArray(each) ? each : [each, each]));
  return field("select", label, name, {}, items.map(([value, text]) => el("option", { value, selected: `${value}` === `${chosen ?? ""}` }, text)));
}

export function form(fields, action, submit) {
  const element = el("form", {}, fields, el("button", { id: `submit-${action}` }, action));
  element.onsubmit = (event) => (event.preventDefault(), submit(Object.fromEntries(new FormData(element))));
  return element;
}

/** A form whose values become the page's address. */
export function question(fields, action, keep = (values) => values) {
  const element = form(fields, action, (values) => go(keep(values)));
  element.onchange = ({ target }) => target.tagName === "SELECT" && element.checkValidity() && element.requestSubmit();
  return element;
}

/** A place to drop a file, and under it what `build(file, options)` makes of the file. */
export function fileReader(prompt, build) {
  const result = region();
  const take = ([file]) => file && readInto(result, (options) => build(file, options), [], file.name);
  const chooser = el("input", { type: "file", onchange: () => (take(chooser.files), (chooser.value = "")) });
  const handlers = {
    ondragover: (event) => event.preventDefault(),
    ondrop: (event) => (event.preventDefault(), take(event.dataTransfer.files)),
  };
  return [el("label", { class: "drop", ...handlers }, prompt, chooser), result];
}

/** Shows `build(options)`. Where the reader refuses, the user settles it, and it is tried again. Options are [name, value]. */
export function readInto(result, build, options = [], name = null) {
  const retry = (changed) => readInto(result, build, changed, name);
  result.again = () => retry(options);
  const add = (...more) => retry([...options, ...more]);
  return result.show(async () => {
    const content = await build(options).catch((error) => refusal(error, add));
    const chosen = options.map((option) => button(`${option.join("=")} ✕`, () => retry(options.filter((each) => each !== option))));
    const more = form(input(t("Reading options"), "options", "", { size: 30, placeholder: "--date-order dmy" }), t("Apply"), (values) =>
      add(...parseOptions(values.options)),
    );
    return [row(name && el("strong", {}, name), chosen), content, more];
  });
}

function refusal(error, add) {
  const { choices = [], missing = [], bad_rows: bad = [] } = error.problem ?? {};
  const fill = (column) =>
    form(input(t("{0} of every row", column), column, "", { required: true }), t("Set"), (values) => add(["set", `${column}=${values[column]}`]));
  return [
    failure(error),
    choices.length > 0 && [note(t("Choose what is meant:")), row(choices.map((each) => button(labelOf(each), () => add([each.option, each.value]))))],
    missing.slice(0, 1).map(fill),
    badRows(bad, bad.length),
  ];
}

/** Most choices say what a cell or a header would mean. */
function labelOf({ option, label }) {
  const [, cell, meaning] = label.match(/^(.+) is (.+)$/s) ?? [];
  if (!cell || option === "exclude") return remark(label);
  return t("{0} is {1}", cell, option === "date_order" ? day(new Date(`${meaning} UTC`).toISOString()) : option === "periods" ? remark(meaning) : meaning);
}

export function badRows(rows, count) {
  const columns = [[t("Row"), "row", String], [t("Column"), "column"], [t("Value"), "value"], [t("Cause"), "cause", remark]];
  const rest = count > rows.length && message(t("These are the first {0} of {1}.", rows.length, count), "warn");
  return rows.length > 0 && [table(t("Bad rows"), rows, columns), rest];
}

/** As errors spell them: `--date-order dmy --sum`, or `date_order=dmy&sum=true`. */
function parseOptions(text) {
  if (!text.trim().startsWith("--")) return [...new URLSearchParams(text.trim())];
  return text.split(/(?:^|\s+)--/).filter((flag) => flag.trim()).map((flag) => {
    const [, name, value] = flag.trim().match(/^([^\s=]*)[\s=]*(.*)$/s);
    return [name.replaceAll("-", "_"), value.replace(/^(["'])(.*)\1$/s, "$2") || "true"];
  });
}
