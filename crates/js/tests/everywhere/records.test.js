// Rotation, and JavaScript's own values. The vectors have the rest.

import { test } from "node:test";

import { assert } from "chai";
import { ExpiredError, Key, Keyring, Records, RejectedError, Tokens, UsageError, recordToText } from "sealwright";

import { fails, pattern, replacing, sameBytes, textOf } from "../support/helpers.js";

const key = Keyring.generate();
const ids = (keyring) => keyring.keys.map((it) => it.id);
const of = (type) => Records.randomized(key, "purpose", { type });
const through = (type, value) => of(type).decrypt(of(type).encrypt(value));

test("a keyring is rotated in steps, and never changes", async () => {
  const added = key.added();
  const [old, fresh] = ids(added);
  assert.deepEqual(ids(key), [old]);
  assert.deepEqual(ids(added.promoted(fresh)), [fresh, old]);
  assert.deepEqual(ids(added.promoted(fresh).retired(old)), [fresh]);
  assert.equal(key.rotated().keys[1].id, old);
  assert.deepEqual(ids(new Keyring([...added.keys, key.primary])), [old, fresh]);
  assert.deepEqual(ids(Keyring.parse(added.toText())), [old, fresh]);
  await fails(() => added.retired(old), UsageError);
  await fails(() => key.promoted(fresh), UsageError, /holds no key/);
  await fails(() => Key.parse(added.toText()), UsageError, /several/);
  await fails(() => added.keys.pop(), TypeError);
  for (const length of [0, 31, 33, 64]) await fails(() => Key.fromBytes(pattern(length)), UsageError);
});

test("records are found and encrypted again through a rotation", async () => {
  const rotated = key.rotated();
  const [before, after] = [key, rotated].map((it) => Records.deterministic(it, "purpose", { type: "text" }));
  const old = before.encrypt("ada", 7);
  assert.deepEqual(after.lookupValues("ada", 7n), [after.encrypt("ada", "7"), old]);
  assert.deepEqual([after.keyId(old), after.needsRotation(old)], [key.primary.id, true]);
  const fresh = after.reencrypt(recordToText(old), 7);
  assert.equal(fresh, recordToText(after.reencrypt(old, 7)));
  assert.deepEqual([after.keyId(fresh), after.needsRotation(fresh)], [rotated.primary.id, false]);
  assert.equal(after.decrypt(fresh, 7), "ada");
  assert.isUndefined(after.keyId(pattern(3)));
  await fails(() => after.decrypt(fresh, 8), RejectedError);
  await fails(() => of("text").lookupValues("ada"), UsageError);
});

test("values come back in the forms that the manual gives", () => {
  for (const [type, value, expected = value] of [
    ["text", "\ufeffa\0😀"],
    ["int", -(2 ** 53 - 1), -(2n ** 53n - 1n)],
    ["float", -0, 0],
    ["decimal", "12.50", "12.5"],
    ["decimal", 10n ** 37n + 1n, String(10n ** 37n + 1n)],
    ["decimal", 1200, "1200"],
    ["timestamp", new Date(-1), "1969-12-31T23:59:59.999Z"],
    ["timestamp", new Date(8.64e15), "+275760-09-13T00:00:00.000Z"],
    ["timestamp", "2024-02-29 13:30:00.00001+01", "2024-02-29T12:30:00.000010Z"],
    ["uuid", "000000AB-00CD-00EF-000A-00000000000B", "000000ab-00cd-00ef-000a-00000000000b"],
    ["json", { at: new Date(0), none: undefined }, { at: "1970-01-01T00:00:00.000Z" }],
    ["json", JSON.parse('{"__proto__":[2e300,1e20,"12345678901234567890"]}')],
    ["list[bytes]", [pattern(2).buffer, null], [pattern(2), null]],
  ]) {
    assert.deepEqual(through(type, value), expected, type);
  }
});

test("a value that would be changed in silence is refused", async () => {
  const buffer = globalThis.Buffer?.from("a") ?? pattern(1);
  for (const [error, type, ...values] of [
    [TypeError, "json", undefined, 1n, new Map(), [undefined], { a: () => {} }, { a: pattern(1) }, { a: buffer }],
    [UsageError, "json", NaN, [Infinity], { at: new Date(NaN) }],
    [TypeError, "decimal", 0.1, null],
    [UsageError, "int", 0.5, 2 ** 53, 2n ** 63n, 2n ** 64n + 1n],
    [TypeError, "float", 1n, "1"],
    [TypeError, "bool", 1],
    [TypeError, "date", new Date()],
    [TypeError, "local_timestamp", new Date()],
    [UsageError, "timestamp", new Date(NaN), "2024-02-29T12:00:00", "2024-02-29T12:00:00.1234567891Z"],
    [TypeError, "list[int]", [undefined], Array(1), 1n, [[1n]]],
  ]) {
    for (const value of values) await fails(() => of(type).encrypt(value), error, /./, `${type} ${String(value)}`);
  }
});

test("JSON of any depth is kept or refused", async () => {
  const nested = (depth) => JSON.parse("[".repeat(depth) + "]".repeat(depth));
  assert.deepEqual(through("json", nested(100)), nested(100));
  assert.lengthOf(through("json", nested(1000)), 1);
  await fails(() => through("json", nested(1e5)), UsageError, /too deep/);
});

test("a value above 256 MiB is refused", async () => {
  await fails(() => of("bytes").encrypt(new Uint8Array(2 ** 28 + 1)), UsageError, /256 MiB/);
  await fails(() => of("list[int]").encrypt(Array(2 ** 22 + 1)), UsageError, /256 MiB/);
});

test("a token's times are seconds of Date.now", async () => {
  const tokens = new Tokens(key, "purpose");
  const at = (seconds, work) => replacing(Date, "now", () => seconds * 1000, work);
  const token = at(1000, () => tokens.issue(pattern(3), { ttl: 60 }));
  sameBytes(
    at(1059.9, () => tokens.open(token)),
    pattern(3),
  );
  await fails(() => at(1060, () => tokens.open(token)), ExpiredError);
  await fails(() => at(1011, () => tokens.open(token, { maxAge: 10 })), ExpiredError);
  assert.equal(textOf(tokens.open(tokens.issue("é", { ttl: 60 }))), "é");
});
