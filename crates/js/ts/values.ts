/** JavaScript's values as the plain forms that `src/value.rs` takes, and back. */

import * as check from "./arguments.js";
import type { Bytes } from "./arguments.js";
import type { Output } from "./coder.js";
import { UsageError } from "./errors.js";
import * as json from "./json.js";
import { formatTime, parseTime, type TimeType } from "./times.js";

/** For each type, what it takes and what it gives. */
interface Scalars {
  bytes: [Bytes, Output];
  text: [string, string];
  bool: [boolean, boolean];
  int: [bigint | number, bigint];
  float: [number, number];
  decimal: [string | bigint | number, string];
  date: [string, string];
  timestamp: [Date | string, string];
  local_timestamp: [string, string];
  uuid: [string, string];
  json: [unknown, unknown];
}

type Scalar = keyof Scalars;

/** The name of a type, which is the same in every language. */
export type ValueType = Scalar | `list[${Scalar}]`;

/** What a record of type `T` is made from. */
export type ValueIn<T extends ValueType> = T extends `list[${infer Element extends Scalar}]`
  ? readonly (Scalars[Element][0] | null)[]
  : Scalars[T & Scalar][0];

/** What a record of type `T` opens to. */
export type ValueOut<T extends ValueType> = T extends `list[${infer Element extends Scalar}]`
  ? (Scalars[Element][1] | null)[]
  : Scalars[T & Scalar][1];

export interface Form {
  plain(value: unknown): unknown;
  rich(plain: unknown): unknown;
}

const NAME = "the value";
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** What an element of a list takes in the module, apart from its own bytes. */
const ELEMENT_SIZE = 64;

const same = (value: unknown) => value;
const checked = (test: (name: string, value: unknown) => unknown): Form => ({
  plain: (value) => test(NAME, value),
  rich: same,
});

function time(type: TimeType): Form {
  return {
    plain(value) {
      if (type !== "timestamp" || check.typeOf(value) !== "Date") return parseTime(type, check.string(NAME, value));
      const milliseconds = (value as Date).getTime();
      if (Number.isNaN(milliseconds)) throw new UsageError("the Date is invalid");
      return BigInt(milliseconds) * 1_000_000n;
    },
    rich: (count) => formatTime(type, count as bigint),
  };
}

const FORMS: Record<Scalar, Form> = {
  bytes: checked(check.bytes),
  text: checked(check.text),
  bool: checked(check.flag),
  int: checked(check.integer),
  float: checked(check.number),
  // A number with a fraction is refused: it has been rounded already.
  decimal: checked((name, value) => {
    if (typeof value === "string") return check.string(name, value);
    if (typeof value !== "bigint" && !Number.isSafeInteger(value))
      throw check.wrongType(name, "a string or an integer", value);
    return check.integer(name, value).toString();
  }),
  date: time("date"),
  timestamp: time("timestamp"),
  local_timestamp: time("local_timestamp"),
  uuid: {
    plain(value) {
      const text = check.string(NAME, value);
      if (!UUID.test(text)) throw new UsageError("a uuid is 32 hexadecimal digits with 4 hyphens");
      return Uint8Array.from(text.match(/\w\w/g) ?? [], (pair) => parseInt(pair, 16));
    },
    rich: (bytes) =>
      Array.from(bytes as Uint8Array, (byte) => byte.toString(16).padStart(2, "0"))
        .join("")
        .replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
  },
  json: { plain: json.stringify, rich: (text) => json.parse(text as string) },
};

/** The bytes of a plain value, or for a string at most three times too many. */
function sizeOf(plain: unknown, isExact: boolean): number {
  if (Array.isArray(plain)) return plain.reduce<number>((size, it) => size + ELEMENT_SIZE + sizeOf(it, isExact), 0);
  if (typeof plain === "string") return isExact ? check.utf8(plain).length : 3 * plain.length;
  return plain instanceof Uint8Array ? plain.length : 0;
}

function list(element: Form): Form {
  return {
    plain(value) {
      if (!Array.isArray(value)) throw check.wrongType(NAME, "an array", value);
      check.checkSize(NAME, value.length * ELEMENT_SIZE, check.MAX_VALUE);
      return Array.from(value, (it) => (it === null ? null : element.plain(it)));
    },
    rich: (plain) => (plain as unknown[]).map((it) => (it === null ? null : element.rich(it))),
  };
}

/** The form of a type whose name the module has accepted. */
export function formOf(type: string): Form {
  const element = /^list\[(.*)\]$/.exec(type)?.[1];
  const form = element ? list(FORMS[element as Scalar]) : FORMS[type as Scalar];
  return {
    plain(value) {
      const plain = form.plain(value);
      if (sizeOf(plain, false) > check.MAX_VALUE) check.checkSize(NAME, sizeOf(plain, true), check.MAX_VALUE);
      return plain;
    },
    rich: (plain) => form.rich(plain),
  };
}
