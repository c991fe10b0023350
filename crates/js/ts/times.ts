/** Dates and times as ISO 8601 text, since a `Date` holds no microseconds and always has a zone. */

import { UsageError } from "./errors.js";

const SECOND = 1_000_000_000n;
const DAY = 86_400n * SECOND;

const DATE = String.raw`(\d{4}|[+-]\d{6})(-\d\d-\d\d)`;
const TIME = String.raw`[T ](\d\d:\d\d)(?:(:\d\d)(?:\.(\d{1,9}))?)?`;
const OFFSET = String.raw`(?:Z|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)`;

const FORMS = {
  date: { pattern: new RegExp(`^${DATE}$`), example: "2024-02-29" },
  timestamp: { pattern: new RegExp(`^${DATE}${TIME}${OFFSET}$`, "i"), example: "2024-02-29T13:30:00.5+01:00" },
  local_timestamp: { pattern: new RegExp(`^${DATE}${TIME}$`, "i"), example: "2024-02-29T13:30:00.5" },
};

export type TimeType = keyof typeof FORMS;

/** Days for a date, else nanoseconds, since 1970. */
export function parseTime(type: TimeType, text: string): bigint {
  const { pattern, example } = FORMS[type];
  const [, year = "", day = "", time = "00:00", second = ":00", fraction = "", sign, hours = 0, minutes = 0] =
    pattern.exec(text) ?? [];
  const rest = `${day}T${time}${second}.000Z`;
  const date = new Date(year + rest);
  // A Date takes the 30th of February for a day in March.
  if (!year || Number.isNaN(date.getTime()) || !date.toISOString().endsWith(rest)) {
    throw new UsageError(`a ${type} is written like ${example}, and must exist`);
  }
  const offset = (sign === "-" ? -60 : 60) * (Number(hours) * 60 + Number(minutes));
  const nanoseconds = BigInt(date.getTime() / 1000 - offset) * SECOND + BigInt(fraction.padEnd(9, "0"));
  const count = type === "date" ? nanoseconds / DAY : nanoseconds;
  // An offset can lead beyond what can be read back.
  formatTime(type, count);
  return count;
}

export function formatTime(type: TimeType, count: bigint): string {
  const nanoseconds = type === "date" ? count * DAY : count;
  const fraction = ((nanoseconds % SECOND) + SECOND) % SECOND;
  const date = new Date(Number((nanoseconds - fraction) / SECOND) * 1000);
  if (Number.isNaN(date.getTime())) throw new UsageError(`the ${type} is beyond the years that JavaScript has`);
  const text = date.toISOString();
  if (type === "date") return text.slice(0, text.indexOf("T"));
  // Milliseconds as `toISOString` has them, and microseconds and nanoseconds where there are any.
  const digits = fraction
    .toString()
    .padStart(9, "0")
    .replace(/(?:000){1,2}$/, "");
  return `${text.slice(0, -"000Z".length)}${digits}${type === "timestamp" ? "Z" : ""}`;
}
