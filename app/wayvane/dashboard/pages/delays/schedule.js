import { upload } from "../../api.js";
import { badge, card, el, row, simulated, warnings } from "../../dom.js";
import { day, percent, whole } from "../../format.js";
import { fileReader } from "../../forms.js";
import { remark, t } from "../../language.js";
import { answered, serverDownloads, table } from "../../tables.js";
import { asKnown, eventChoice, STATUSES, TONES } from "./grade.js";

const ours = (name) => (fields) => answered(fields, name);

export function schedule(asked) {
  const settings = el("form", {}, eventChoice(asked.event), asKnown(asked.lead_minutes));
  const chosen = () => [...new FormData(settings)].filter(([, value]) => value).map((setting) => ["set", setting.join("=")]);
  const [drop, result] = fileReader(t("Drop a schedule here, with each flight’s date and number."), (file, options) =>
    ranked(file, [...options, ...chosen(), ["set", "explain=true"]]),
  );
  settings.onchange = () => result.again?.();
  return card(null, settings, drop, result);
}

async function ranked(file, options) {
  const fetchAs = (format) => upload("delay/grade/file", [...options, ["format", format]], file);
  const all = (await (await fetchAs("json")).json()).map((fields, n) => ({ ...fields, "#": n + 1 }));
  const isOpen = (fields) => answered(fields, "status") === "scheduled";
  const risk = (fields) => (["cancelled", "diverted"].includes(answered(fields, "status")) ? 2 : answered(fields, "late_probability"));
  const [failed, flights] = [all.filter(ours("error")), all.filter((fields) => !answered(fields, "error")).sort((a, b) => risk(b) - risk(a))];
  const joined = (separator, ...names) => (fields) => names.map((name) => answered(fields, `graded_${name}`)).join(separator);
  const unlessOff = (name) => (fields) => (risk(fields) > 1 ? null : answered(fields, name));
  const columns = [
    [t("Flight"), joined("", "carrier", "flight_number")],
    [t("Route"), joined(" → ", "origin", "destination")],
    [t("Date"), ours("graded_flight_date"), day],
    [t("Leaves"), ours("graded_sched_dep")],
    [t("Status"), ours("status"), (status, fields) => badge(STATUSES[status], risk(fields) > 1 ? "bad" : "")],
    [t("15 minutes late or more"), unlessOff("late_probability"), (share) => percent(share)],
    [t("Most likely"), unlessOff("label"), (label, fields) => badge(remark(label), TONES[answered(fields, "grade")])],
    [t("Chance of cancellation"), (fields) => (isOpen(fields) ? answered(fields, "cancellation_probability") : null), (share) => percent(share, 1)],
    [t("Remarks"), ours("warnings"), remark],
  ];
  return [
    warnings([failed.length && t("{0} of {1} rows have no answer.", whole(failed.length), whole(all.length))]),
    row(serverDownloads("graded", fetchAs), simulated(flights.some(ours("simulated")))),
    flights.length > 0 && table(t("Flights by risk"), flights, columns),
    failed.length > 0 && table(t("Bad rows"), failed, [[t("Flight"), "#", (n) => `#${n}`], [t("Cause"), ours("error"), remark]]),
  ];
}
