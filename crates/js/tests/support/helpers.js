// What the tests share. It works in Node.js and in a browser.

import { assert } from "chai";

export const isNode = typeof process === "object";
export const PIECE = 64 * 1024;
/** A cost that keeps a passphrase quick. */
export const CHEAP = { passphraseMemory: 8 * 2 ** 20 };

export const utf8 = (text) => new TextEncoder().encode(text);
export const textOf = (bytes) => new TextDecoder().decode(bytes);
export const fromHex = (hex) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));
export const toHex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
export const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
/** Lets all that can go on without waiting do so. */
export const settle = () => new Promise((resolve) => setTimeout(resolve));

/** A file of the repository. */
export async function load(path) {
  const url = new URL(`../../../../${path}`, import.meta.url);
  if (isNode) return new Uint8Array(await (await import("node:fs/promises")).readFile(url));
  const response = await fetch(url);
  assert.isTrue(response.ok, path);
  return new Uint8Array(await response.arrayBuffer());
}

export const loadText = async (path) => textOf(await load(path));
export const loadTests = async (path) => JSON.parse(await loadText(path)).tests;
export const sampleKey = (name) => load(`tools/compat/0.1.0/samples/keys/${name}`);

export function pattern(length) {
  const bytes = new Uint8Array(length);
  for (let at = 0; at < length; at++) bytes[at] = at % 251;
  return bytes;
}

export function concat(parts) {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

export function flipped(bytes, at) {
  const copy = bytes.slice();
  copy[at] ^= 1;
  return copy;
}

export function sameBytes(actual, expected, what = "bytes") {
  assert.instanceOf(actual, Uint8Array, what);
  assert.equal(actual.length, expected.length, `${what}: the length`);
  for (let at = 0; at < actual.length; at++) if (actual[at] !== expected[at]) assert.fail(`${what}: byte ${at}`);
}

/** What a promise rejects with, or what a function throws or rejects with. */
export async function errorOf(work, what = "the call") {
  try {
    await (typeof work === "function" ? work() : work);
  } catch (error) {
    return error;
  }
  assert.fail(`${what} did not fail`);
}

/** Asserts an error of exactly this class, and not of a kind of it. */
export async function fails(work, type, message = /./, what = String(work).slice(0, 100)) {
  const error = await errorOf(work, what);
  assert.equal(error?.constructor, type, `${what}: ${error}`);
  assert.match(error.message, message, what);
  return error;
}

/** Runs `work`, which must not wait, while `object[name]` is `value`. */
export function replacing(object, name, value, work) {
  const before = Object.getOwnPropertyDescriptor(object, name);
  Object.defineProperty(object, name, { value, configurable: true });
  try {
    return work();
  } finally {
    if (before) Object.defineProperty(object, name, before);
    else delete object[name];
  }
}

/** A stream of `bytes` in parts of the lengths that `next` gives. */
export function split(bytes, next = () => PIECE) {
  let at = 0;
  const pull = (controller) =>
    at < bytes.length ? controller.enqueue(bytes.subarray(at, (at += next()))) : controller.close();
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}

/** Reads a stream to its end. `parts` has what came, even after an error. */
export async function collect(stream, parts = []) {
  const reader = stream.getReader();
  for (let read; !(read = await reader.read()).done;) parts.push(read.value);
  return concat(parts);
}

/** Gives whole numbers below a bound, the same ones for the same seed. */
export function seeded(seed) {
  let state = BigInt(seed);
  const below = (bound) => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return Number(state >> 32n) % bound;
  };
  return Object.assign(below, { pick: (list) => list[below(list.length)] });
}

/** The memory of the module's present instance. */
export async function moduleMemory() {
  const { initSync } = await import("../../dist/generated/wasm.js");
  return initSync().memory;
}

/** Makes the module stop in the middle of a call, and returns the error. */
export async function trap() {
  const { InternalError, Key, Tokens } = await import("sealwright");
  const tokens = new Tokens(Key.generate(), "trap");
  const broken = () => assert.fail("no clock");
  return fails(() => replacing(Date, "now", broken, () => tokens.issue("", { ttl: 1 })), InternalError);
}
