/** The checks of what callers give. Their messages name a type, and never a value. */

import { UsageError } from "./errors.js";

/** Bytes that are given. Node's `Buffer` is a `Uint8Array`. */
export type Bytes = Uint8Array | ArrayBuffer;

/** The most bytes in one value. The module has 4 GiB, and holds several copies of one. */
export const MAX_VALUE = 256 * 2 ** 20;
/** The most in any argument, which leaves room for the record of the largest value. */
const MAX_ARGUMENT = MAX_VALUE + 2 ** 20;

const encoder = new TextEncoder();

/** The built-in type of `value`. Unlike `instanceof`, this also knows those of another frame or a test runner's sandbox. */
export function typeOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

export function wrongType(name: string, expected: string, value: unknown): TypeError {
  return new TypeError(`${name} must be ${expected}, not ${typeOf(value)}`);
}

export function isBytes(value: unknown): value is Bytes {
  const type = typeOf(value);
  return type === "Uint8Array" || type === "ArrayBuffer";
}

/** A view of bytes of any length. One whose buffer was transferred away or has shrunk throws, where it would seem empty. */
export function view(name: string, value: unknown): Uint8Array {
  if (!isBytes(value)) throw wrongType(name, "a Uint8Array or an ArrayBuffer", value);
  if (!ArrayBuffer.isView(value)) return new Uint8Array(value);
  if (value.length === 0) value.at(0);
  return new Uint8Array(value.buffer, value.byteOffset, value.length);
}

export function checkSize(name: string, size: number, limit = MAX_ARGUMENT): void {
  if (size > limit) throw new UsageError(`${name} is longer than 256 MiB`);
}

export function bytes(name: string, value: unknown): Uint8Array {
  const checked = view(name, value);
  checkSize(name, checked.length);
  return checked;
}

/** Any string, which the module will judge. */
export function string(name: string, value: unknown): string {
  if (typeof value !== "string") throw wrongType(name, "a string", value);
  checkSize(name, value.length);
  return value;
}

/** A string that UTF-8 can hold. An encoder would silently replace a lone surrogate. */
export function text(name: string, value: unknown): string {
  const checked = string(name, value);
  if (!checked.isWellFormed()) throw new UsageError(`${name} holds a lone surrogate, and so is no Unicode text`);
  return checked;
}

export function utf8(text: string): Uint8Array {
  return encoder.encode(text);
}

/** Bytes, or text as UTF-8. */
export function data(name: string, value: unknown): Uint8Array {
  if (typeof value === "string") return bytes(name, utf8(text(name, value)));
  if (!isBytes(value)) throw wrongType(name, "a string, a Uint8Array or an ArrayBuffer", value);
  return bytes(name, value);
}

export function flag(name: string, value: unknown): boolean {
  if (typeof value !== "boolean") throw wrongType(name, "a boolean", value);
  return value;
}

export function number(name: string, value: unknown): number {
  if (typeof value !== "number") throw wrongType(name, "a number", value);
  return value;
}

export function integer(name: string, value: unknown): bigint {
  if (typeof value === "bigint") return value;
  if (typeof value !== "number") throw wrongType(name, "a number or a bigint", value);
  if (!Number.isSafeInteger(value)) {
    throw new UsageError(`${name} must be an integer, and a bigint from 2^53 on, where a number may have been rounded`);
  }
  return BigInt(value);
}

/** A length or an offset. */
export function count(name: string, value: unknown): number {
  const checked = number(name, value);
  if (!Number.isSafeInteger(checked) || checked < 0) throw new UsageError(`${name} must be a whole number from 0 on`);
  return checked;
}

export function optional<T>(name: string, value: unknown, check: (name: string, value: unknown) => T): T | undefined {
  return value === undefined ? undefined : check(name, value);
}

/** None, one or many. */
export function each(value: unknown): readonly unknown[] {
  if (value === undefined) return [];
  return Array.isArray(value) ? Array.from<unknown>(value) : [value];
}

/** Options with no other names than these. A misspelt one would silently drop a check or a reader. */
export function options<Name extends string>(value: unknown, names: readonly Name[]): Partial<Record<Name, unknown>> {
  if (value === undefined) return {};
  if (typeOf(value) !== "Object") throw wrongType("the options", "an object", value);
  for (const name of Object.keys(value as object)) {
    if (!(names as readonly string[]).includes(name)) {
      // A name that is no word could be a secret in the wrong place.
      const shown = /^[a-z_]{1,30}$/i.test(name) ? ` ${name}` : " of that name";
      throw new TypeError(`there is no option${shown}; the options are ${names.join(", ")}`);
    }
  }
  return value as object;
}

/** What a record or a token is bound to, such as a row's id. An integer stands for its digits. */
export type AssociatedData = Bytes | string | number | bigint;

/** A null is refused, since it is more often an id that is not yet set than a wish for none. */
export function associatedData(value: unknown): Uint8Array {
  const name = "the associated data";
  if (value === undefined) return new Uint8Array();
  const isInteger = typeof value === "number" || typeof value === "bigint";
  return data(name, isInteger ? integer(name, value).toString() : value);
}
