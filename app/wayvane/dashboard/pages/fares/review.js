import { upload } from "../../api.js";
import { badge, card, figures, row, simulated, warnings } from "../../dom.js";
import { day, money, whole } from "../../format.js";
import { fileReader } from "../../forms.js";
import { remark, t } from "../../language.js";
import { answered, serverDownloads, table } from "../../tables.js";
import { LEVELS } from "./advice.js";

const PROMPT = t("Drop a file of bookings here, each with its route, departure date, booking date and price.");

export const review = () => card(t("Did they pay too much?"), fileReader(PROMPT, reviewed));

async function reviewed(file, options) {
  const fetchAs = (format) => upload("fares/review/file", [...options, ["format", format]], file);
  const all = await (await fetchAs("json")).json();
  const ours = (name) => (fields) => answered(fields, name);
  const sum = (amount, fields) => money(amount, answered(fields, "currency"));
  const isTotal = (fields) => answered(fields, "total") && !answered(fields, "advice_then") && answered(fields, "price") != null;
  const [totals, bookings] = [all.filter(isTotal), all.filter((fields) => !isTotal(fields))];
  const names = Object.keys(all[0]);
  const theirs = names.slice(0, names.findLastIndex((name) => /^(answer_)*price$/.test(name)));
  const columns = [
    ...theirs.map((name) => [name, name, String]),
    [t("Price level"), ours("price_level"), (level) => badge(...LEVELS[level])],
    [t("Lowest later price"), ours("lowest_later"), sum],
    [t("On"), ours("lowest_later_on"), day],
    [t("Paid too much"), ours("overpaid"), sum],
    [t("The advice would have saved"), ours("advice_saving"), sum],
    [t("Remarks"), (fields) => answered(fields, "error") ?? answered(fields, "warnings"), remark],
  ];
  const failed = bookings.filter(ours("error")).length;
  const total = (fields) =>
    figures(...[[t("Paid"), "price"], [t("Paid too much"), "overpaid"], [t("The advice would have saved"), "advice_saving"]].map(
      ([label, name]) => [label, sum(answered(fields, name), fields)],
    ));
  return [
    warnings([failed && t("{0} of {1} rows have no answer.", whole(failed), whole(bookings.length))]),
    totals.map(total),
    row(serverDownloads("reviewed", fetchAs), simulated(bookings.some(ours("simulated")))),
    table(t("Bookings"), bookings, columns),
  ];
}
