// The vectors and frozen samples of tokens and typed values, through the public API.

import { test } from "node:test";

import { assert } from "chai";
import { Index, Key, Records, Tokens, UsageError, recordFromText, recordToText } from "sealwright";

import { errorOf, fails, fromHex, replacing, sameBytes } from "../support/helpers.js";
import { eachVector, judge, keyOf } from "../support/vectors.js";

const REJECTED = ["RejectedError", "UnknownKeyError"];

async function token(vector) {
  if (vector.kind === "record text") {
    const check = (record) => {
      sameBytes(record, fromHex(vector.record));
      assert.equal(recordToText(record), vector.text);
    };
    return judge(vector, () => recordFromText(vector.text), check, ["RejectedError"]);
  }
  const { now = 1_800_000_000, max_age: maxAge } = vector;
  if (!Number.isSafeInteger(now * 1000)) return "a clock beyond Date's";
  if (maxAge > Number.MAX_SAFE_INTEGER) return "an age beyond a number's";
  const tokens = new Tokens(keyOf(vector), vector.purpose);
  const options = { associatedData: fromHex(vector.ad), maxAge };
  const open = () =>
    replacing(
      Date,
      "now",
      () => now * 1000 + 999,
      () => tokens.open(vector.token, options),
    );
  const names = { expired: ["ExpiredError"], record: REJECTED }[vector.failure] ?? ["RejectedError"];
  await judge(vector, open, (data) => sameBytes(data, fromHex(vector.msg)), names);
}

const DAY = 86_400;
const fitsDate = (value) => Math.abs(value.days * DAY || Number(value.seconds)) <= 1e8 * DAY;
const each = (type, value, convert) =>
  type.startsWith("list[")
    ? value.map((it) => (it === null ? null : convert(type.slice(5, -1), it)))
    : convert(type, value);

/** A value in the vectors' notation, as a caller would give it. */
function given(type, value) {
  if (value.days) return new Date(value.days * DAY * 1000).toISOString().split("T")[0];
  if (value.seconds) {
    const fraction = String(value.nanos).padStart(9, "0");
    return new Date(value.seconds * 1000).toISOString().slice(0, -4) + fraction + (type === "timestamp" ? "Z" : "");
  }
  const convert = {
    bytes: fromHex,
    int: BigInt,
    json: JSON.parse,
    float: (it) => Number(it.replace("inf", "Infinity")),
  };
  return convert[type]?.(value) ?? (type === "json" ? null : value);
}

/** Equal for two spellings of one value. */
function meaning(type, value) {
  if (type === "float") return value + 0;
  if (type === "decimal") {
    const [, sign, whole, fraction = "", exponent = 0] = /^(-?)(\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(value);
    const [, digits, zeros] = /^0*(\d*?)(0*)$/.exec(whole + fraction);
    return digits && `${sign}${digits}e${exponent - fraction.length + zeros.length}`;
  }
  if (!type.endsWith("timestamp")) return value;
  const fraction = /\.(\d+)/.exec(value)?.[1] ?? "";
  return [Date.parse(value.replace(/\.\d+/, "") + (type === "timestamp" ? "" : "Z")), fraction.padEnd(9, "0")];
}

async function id(vector) {
  const records = Records.deterministic(Key.generate(), "ids");
  if (["uuid", "decimal", "date", "float"].includes(vector.type)) return "an id whose type JavaScript does not have";
  const seal = (ad) => records.encrypt(new Uint8Array(), ad);
  const check = (record) => sameBytes(record, seal(fromHex(vector.ad)));
  await judge(vector, () => seal(each(vector.type, vector.value, given)), check, ["TypeError"]);
}

async function typed(vector) {
  const { kind, type, purpose } = vector;
  if (kind === "id") return id(vector);
  const [key, options] = [keyOf(vector), { type, padTo: vector.pad_to || undefined }];
  const make = () => Records[vector.randomized ? "randomized" : "deterministic"](key, purpose, options);
  if (kind === "setup") {
    await fails(make, UsageError);
    if (!vector.pad_to) await fails(() => new Index(key, purpose, { type }), UsageError);
    return;
  }
  const records = make();
  if (kind === "unwritable")
    return void (await fails(() => records.encrypt(each(type, vector.value, given)), UsageError));

  const [ad, record] = [fromHex(vector.ad), fromHex(vector.record)];
  const open = () => records.decrypt(record, ad);
  if (vector.result !== "valid") return void assert.include(REJECTED, (await errorOf(open)).name);
  if (vector.wide && !fitsDate(vector.value)) {
    await fails(open, UsageError, /beyond the years/);
    return "refused as beyond Date's years";
  }
  const value = each(type, vector.value, given);
  assert.deepEqual(each(type, open(), meaning), each(type, value, meaning));
  if (kind !== "typed") return;
  for (const spelling of [value, open()]) {
    sameBytes(records.encrypt(spelling, ad), record);
    sameBytes(new Index(key, purpose, { type }).of(spelling), fromHex(vector.index));
  }
}

test("tokens.json", () =>
  eachVector("vectors/tokens.json", { run: 91, "an age beyond a number's": 1, "a clock beyond Date's": 2 }, token));

test("typed-values.json", () =>
  eachVector(
    "vectors/typed-values.json",
    { run: 209, "refused as beyond Date's years": 5, "an id whose type JavaScript does not have": 5 },
    typed,
  ));

test("the frozen tokens", () => eachVector("tools/compat/samples/tokens.json", { run: 4 }, token));

test("the frozen typed values", () => eachVector("tools/compat/samples/typed-values.json", { run: 46 }, typed));
