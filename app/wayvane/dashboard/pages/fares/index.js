import { t } from "../../language.js";
import { calendar, roundTrips } from "./calendar.js";
import { review } from "./review.js";
import { watches } from "./watches.js";

export const title = t("Fares");
export const about = t("What each departure costs, where its price is heading, and whether to buy now.");
export const views = {
  calendar: [t("Calendar"), calendar],
  returns: [t("Round trips"), roundTrips],
  watches: [t("Watches"), watches],
  review: [t("Review bookings"), review],
};
