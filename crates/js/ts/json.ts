/** JSON, without what `JSON.stringify` and `JSON.parse` lose in silence. */

import { isBytes, typeOf } from "./arguments.js";
import { UsageError } from "./errors.js";

const KEPT = ["Null", "Boolean", "Number", "String", "Array", "Object"];

export function stringify(value: unknown): string {
  function keep(this: unknown, name: string, member: unknown): unknown {
    const type = typeOf(member);
    // A member that is undefined reads the same once it is left out.
    if (member === undefined && value !== undefined && !Array.isArray(this)) return undefined;
    if (!KEPT.includes(type)) throw new TypeError(`JSON cannot hold a value of type ${type}`);
    const original = (this as Record<string, unknown>)[name];
    // A Buffer has a `toJSON`, but does not come back from it.
    if (isBytes(original)) throw new TypeError("JSON cannot hold bytes");
    if ((type === "Number" && !Number.isFinite(member)) || (member === null && typeOf(original) === "Date")) {
      throw new UsageError("JSON cannot hold a NaN, an infinity or an invalid Date");
    }
    return member;
  }

  try {
    // In an array, so that a `toJSON` that gives nothing is refused too.
    return JSON.stringify([value], keep).slice(1, -1);
  } catch (error) {
    // The engine's message for a cycle shows the names of members.
    if (error instanceof RangeError || (error instanceof TypeError && /circular|cyclic/i.test(error.message))) {
      throw new UsageError("the value has no JSON: it is too deep or too long, or holds itself");
    }
    throw error;
  }
}

/** Whether a number comes back as another: an integer that is rounded, or an infinity. */
function isLost(literal: string): boolean {
  const number = Number(literal);
  if (!Number.isFinite(number)) return true;
  const isLong = !Number.isSafeInteger(number) && /^-?\d+$/.test(literal);
  return isLong && String(number) !== literal && BigInt(number) !== BigInt(literal);
}

export function parse(text: string): unknown {
  if (/\d{16}|e\+?\d{3}/i.test(text)) {
    const outsideStrings = text.replace(/\\./g, "").replace(/"[^"]*"/g, "");
    for (const [literal] of outsideStrings.matchAll(/-?\d[\d.e+-]*/gi)) {
      if (isLost(literal)) throw new UsageError("the JSON holds a number that JavaScript cannot hold exactly");
    }
  }
  try {
    return JSON.parse(text);
  } catch {
    // Its message would quote the text.
    throw new UsageError("JavaScript cannot hold this JSON");
  }
}
