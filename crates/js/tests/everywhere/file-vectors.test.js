// The vectors of keys and files, through the public API.

import { test } from "node:test";

import { assert } from "chai";
import { DecryptionStream, Key, Keyring, Records, decrypt, inspect, openFile } from "sealwright";

import { collect, concat, fromBase64, fromHex, pattern, sameBytes, seeded, split } from "../support/helpers.js";
import { contentsOf, eachVector, judge, keyOf } from "../support/vectors.js";

const random = seeded(1);
const REJECTED = ["RejectedError"];

/** Reads a file whole, as a stream in parts of any length, and unless it is armored by its ranges. */
async function file(vector, bytes, options, data, names = REJECTED) {
  const check = (opened) => sameBytes(opened, data);
  await judge(vector, () => decrypt(bytes, options), check, names);

  const [stream, parts] = [new DecryptionStream(options), []];
  const streamed = () => collect(split(bytes, () => 1 + random(700)).pipeThrough(stream), parts);
  await judge(vector, streamed, check, names);
  const signers = [stream.signer];
  if (bytes[0] === 0x89) {
    const ranged = async () => {
      const opened = await openFile(new Blob([bytes]), options);
      signers.push(opened.signer);
      return opened.read();
    };
    await judge(vector, ranged, check, names);
  }
  return { released: concat(parts), signers };
}

function sameKeys(keyring, vector) {
  const expected = vector.keys.map((key) => keyOf({ key }).toText());
  assert.deepEqual(
    keyring.keys.map((key) => key.toText()),
    expected,
  );
  assert.equal(keyring.primary.toText(), expected[0]);
}

test("formats.json", () =>
  eachVector("vectors/formats.json", { run: 46, "no compact records": 6 }, async (vector) => {
    if (vector.what === "key") {
      const check = (key) => {
        assert.deepEqual([key.id, key.toText(), keyOf(vector).toText()], [vector.id, vector.text, vector.text]);
      };
      await judge(vector, () => Key.parse(vector.text), check, ["UsageError"]);
    } else if (vector.what === "record") {
      if (vector.kind === "compact") return "no compact records";
      const records = Records[vector.kind](keyOf(vector), vector.purpose);
      const [ad, value, record] = [vector.ad, vector.msg, vector.record].map(fromHex);
      sameBytes(records.decrypt(record, ad), value);
      if (vector.kind === "deterministic") sameBytes(records.encrypt(value, ad), record);
    } else {
      const { passphrase, context } = vector;
      const options = passphrase ? { passphrase, context } : { key: keyOf(vector), context };
      const names = [...REJECTED, passphrase ? "WrongPassphraseError" : "UnknownKeyError"];
      await file(vector, fromBase64(vector.file_base64), options, pattern(vector.data_len), names);
    }
  }));

test("keyrings.json", () =>
  eachVector("vectors/keyrings.json", { run: 48 }, async (vector) => {
    const check = (keyring) => {
      sameKeys(keyring, vector);
      assert.deepEqual(
        keyring.keys.map((key) => key.id),
        vector.ids,
      );
    };
    await judge(vector, () => Keyring.parse(contentsOf(vector)), check, ["UsageError"]);
    if (vector.contents && !vector.fill_to) {
      await judge(vector, () => Keyring.parse(vector.contents), check, ["UsageError"]);
    }
  }));

test("locked-keyrings.json", () =>
  eachVector("vectors/locked-keyrings.json", { run: 26, "no outside keys": 4, "a recipe": 1 }, async (vector) => {
    if (vector.wrappers) return "no outside keys";
    if (vector.recipe) return "a recipe";
    const [contents, { passphrase }] = [contentsOf(vector), vector];
    const names = { "no-slot": [...REJECTED, "WrongPassphraseError"], "header-tag": REJECTED, payload: REJECTED };
    const unlock = () => (passphrase ? Keyring.unlock(contents, { passphrase }) : Keyring.parse(contents));
    await judge(vector, unlock, (it) => sameKeys(it, vector), names[vector.failure] ?? ["UsageError"]);
  }));

test("armor.json", () =>
  eachVector("vectors/armor.json", { run: 47 }, async (vector) => {
    const bytes = contentsOf(vector);
    await file(vector, bytes, { key: keyOf(vector) }, fromHex(vector.data ?? ""));
    if (vector.result === "valid") assert.isTrue((await inspect(new Blob([bytes]))).armored);
  }));

test("signed-files.json", () =>
  eachVector("vectors/signed-files.json", { run: 150 }, async (vector) => {
    const { trusted, context } = vector;
    const options = { key: keyOf(vector), context, ...(trusted && { signers: trusted }) };
    const { released, signers } = await file(vector, contentsOf(vector), options, pattern(vector.data_len ?? 0));
    sameBytes(released, pattern(released.length), "what was released");
    if (vector.result !== "valid") return;
    for (const signer of signers) assert.equal(signer?.fingerprint, trusted && vector.signer);
  }));
