// Dates are handled as UTC throughout, so that the browser's zone never shifts a hub's local time.

import { locale } from "./language.js";

const DAY = 86_400_000;

export const moment = (iso) => new Date(iso.length > 10 ? `${iso.slice(0, 19)}Z` : iso);
export const addDays = (iso, days) => new Date(+moment(iso) + days * DAY).toISOString().slice(0, 10);
export const daysBetween = (first, last) => Math.round((moment(last) - moment(first)) / DAY);
export const weekday = (iso) => (moment(iso).getUTCDay() + 6) % 7;
export const written = (iso, parts) => moment(iso).toLocaleDateString(locale, { timeZone: "UTC", ...parts });
export const day = (iso) => written(iso, { day: "numeric", month: "short", year: "numeric" });
export const dayAndTime = (iso) => (iso.length > 10 ? `${day(iso)} ${iso.slice(11, 16)}` : day(iso));

export const percent = (share, digits = 0) => (share == null ? "–" : `${(share * 100).toFixed(digits)}%`);
export const compact = (value) => value.toLocaleString(locale, { notation: "compact", maximumSignificantDigits: 3 });
export const whole = (value) => number(value == null ? value : Math.round(value) + 0);

export function number(value) {
  if (value == null) return "–";
  const size = Math.abs(value);
  return value.toLocaleString(locale, { maximumFractionDigits: size >= 1000 ? 0 : size >= 10 ? 2 : 3 });
}

/** With the currency's own decimals, unless the amount is whole. Without a currency, to the cent. */
export function money(amount, currency) {
  if (amount == null) return "–";
  if (!/^[A-Z]{3}$/.test(currency ?? "")) return amount.toLocaleString(locale, { minimumFractionDigits: 2, maximumFractionDigits: 2 });
  return amount.toLocaleString(locale, { style: "currency", currency, trailingZeroDisplay: "stripIfInteger" });
}
