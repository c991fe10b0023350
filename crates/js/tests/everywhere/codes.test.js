// The causes that a program can tell apart without reading a message.

import { test } from "node:test";

import { assert } from "chai";
import { Identity, Keyring, Records, decrypt, encrypt } from "sealwright";

import { CHEAP, errorOf, flipped, sampleKey } from "../support/helpers.js";

const key = Keyring.generate();
const file = await encrypt("data", { key });
const locked = key.toLockedText({ passphrase: "right", ...CHEAP });
const [recipients, signers, lockedIdentity] = await Promise.all(
  ["x25519.pub", "ssh-ed25519.pub", "ssh-locked"].map(sampleKey),
);
const records = Records.randomized(key, "");
const record = records.encrypt(file);

for (const [code, what, call] of [
  ["not-a-file", "plain text", () => decrypt("plain text", { key })],
  ["newer-version", "another version", () => decrypt(file.with(8, 2), { key })],
  ["damaged", "a cut file", () => decrypt(file.subarray(0, -1), { key })],
  ["no-key-fits", "another key", () => decrypt(file, { key: Keyring.generate() })],
  ["no-key-fits", "a recipient's file", async () => decrypt(await encrypt("", { recipients }), { key })],
  ["no-key-fits", "a record of another key", () => records.decrypt(flipped(record, 0))],
  ["wrong-context", "another context", () => decrypt(file, { key, context: "other" })],
  ["too-costly", "a low limit", () => Keyring.unlock(locked, { passphrase: "right", maxPassphraseMemory: 1024 })],
  ["untrusted", "an unsigned file", () => decrypt(file, { key, signers })],
  ["locked", "a locked keyring", () => Keyring.parse(locked)],
  ["locked", "a locked identity", () => Identity.parse(lockedIdentity)],
  [undefined, "a changed record", () => records.decrypt(flipped(record, 9))],
]) {
  test(`${what} has the code ${code}`, async () => assert.strictEqual((await errorOf(call)).code, code));
}
