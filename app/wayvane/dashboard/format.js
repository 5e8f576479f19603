// Dates are handled as UTC throughout, so that the browser's zone never shifts a hub's local time.

const DAY = 86_400_000;

export const moment = (iso) => new Date(iso.length > 10 ? `${iso.slice(0, 19)}Z` : iso);
export const addDays = (iso, days) => new Date(+moment(iso) + days * DAY).toISOString().slice(0, 10);
export const weekday = (iso) => (moment(iso).getUTCDay() + 6) % 7;
export const day = (iso, parts = { weekday: "short" }) =>
  moment(iso).toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC", ...parts });

export const percent = (share, digits = 0) => (share == null ? "–" : `${(share * 100).toFixed(digits)}%`);
export const compact = (value) => value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });

export function number(value) {
  if (value == null) return "–";
  const size = Math.abs(value);
  const digits = Number.isInteger(value) || size >= 1000 ? 0 : size >= 10 ? 2 : 3;
  return value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}
