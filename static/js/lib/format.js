// Numbers, dates and names as readers see them.

const DAY = { day: "numeric", month: "short", year: "numeric" };
const MOMENT = new Intl.DateTimeFormat("en-GB", { ...DAY, hour: "2-digit", minute: "2-digit" });
const CALENDAR = new Intl.DateTimeFormat("en-GB", { ...DAY, timeZone: "UTC" });

export const moment = (timestamp) => timestamp && MOMENT.format(new Date(timestamp));

/** A date without a time, which no time zone may shift. */
export const day = (date) => date && CALENDAR.format(new Date(date));

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** "echo_pattern" and "high-risk" as "Echo pattern" and "High-risk". */
export const sentence = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

/** Never 0% or 100%: no model is that sure. */
export function percent(probability) {
  if (probability < 0.001) return "<0.1%";
  if (probability > 0.99) return ">99%";
  return `${(100 * probability).toFixed(probability < 0.0995 ? 1 : 0)}%`;
}
