import { t } from "../../language.js";
import { connection, flight } from "./flight.js";
import { schedule } from "./schedule.js";

export const title = t("Delays");
export const about = t("How late a flight will be, from whatever is known at the time.");
export const views = {
  flight: [t("One flight"), flight],
  connection: [t("A connection"), connection],
  schedule: [t("A whole schedule"), schedule],
};
