// What is left when the random source fails, or the module stops.

import { test } from "node:test";

import { assert } from "chai";
import { DecryptionStream, EncryptionStream, Identity, Index, InternalError, IoError, Key, Keyring } from "sealwright";
import { Records, RejectedError, Tokens, decrypt, encrypt, openFile } from "sealwright";

import { CHEAP, PIECE, collect, concat, fails, moduleMemory, pattern, replacing } from "../support/helpers.js";
import { sameBytes, sampleKey, textOf, trap } from "../support/helpers.js";

const key = Keyring.generate().rotated();
const data = pattern(10 * PIECE);
const sealed = await encrypt(data, { key });
const recipients = await sampleKey("x25519.pub");

test("a failing random source is an IoError, and stops nothing else", async () => {
  // A new instance has drawn no nonces ahead.
  await trap();
  const file = await openFile(new Blob([sealed]), { key });
  const broken = () => assert.fail("no randomness");
  for (const call of [
    () => Key.generate(),
    () => key.rotated(),
    () => key.toLockedText({ recipients }),
    () => encrypt("", { key }),
    () => encrypt("", { recipients }),
    () => encrypt("", { passphrase: "right", ...CHEAP }),
    () => Records.randomized(key, "").encrypt(data),
    () => new Tokens(key, "").issue("", { ttl: 1 }),
  ]) {
    await fails(() => replacing(crypto, "getRandomValues", broken, call), IoError, /./, String(call));
  }
  sameBytes(await file.read(), data);
});

test("keys, identities, records, indexes and tokens outlast a trap, whatever became of their arguments", async () => {
  const [bytes, other, purpose, contents] = [pattern(32), pattern(32), pattern(4), await sampleKey("x25519")];
  const [keys, identities] = [[Key.fromBytes(bytes), new Key(other)], Identity.parse(contents)];
  const [records, index, tokens] = [
    Records.deterministic(key, purpose),
    new Index(keys[0], purpose, { type: "bytes" }),
    new Tokens(key, purpose),
  ];
  const results = () => [
    key.toText(),
    keys.map((it) => it.toText()),
    records.encrypt(pattern(3)),
    index.of(pattern(3)),
  ];
  const [before, token, file] = [results(), tokens.issue("data", { ttl: 1000 }), await encrypt("data", { recipients })];
  for (const argument of [bytes, other, purpose, contents]) argument.fill(0);
  for (let round = 0; round < 2; round++) {
    assert.match((await trap()).cause.message, /no clock/);
    assert.deepEqual(results(), before);
    assert.equal(textOf(tokens.open(token)), "data");
    assert.equal(textOf(await decrypt(file, { identities })), "data");
  }
});

test("a trap replaces the instance at once, before the garbage collector can call the old one", async () => {
  const before = await moduleMemory();
  await trap();
  assert.notEqual(await moduleMemory(), before);
});

test("a trap ends the streams and files that were in use, and seals none", async () => {
  const file = await openFile(new Blob([sealed]), { key });
  const opening = new Blob([sealed]).stream().pipeThrough(new DecryptionStream({ key }));
  const [sealing, parts] = [new EncryptionStream({ key }), []];
  const [writer, output] = [sealing.writable.getWriter(), fails(collect(sealing.readable, parts), InternalError)];
  await writer.write(data);
  await trap();
  await fails(writer.close(), InternalError);
  await output;
  await fails(decrypt(concat(parts), { key }), RejectedError);
  await fails(collect(opening), InternalError);
  await fails(file.read(), InternalError);
  file.close();
  sameBytes(await decrypt(sealed, { key }), data);
});

test("no nonce or file key comes again after a trap, with the clock stopped", async () => {
  const [tokens, records, seen] = [new Tokens(key, ""), Records.randomized(key, ""), new Set()];
  const make = () => [tokens.issue("", { ttl: 1 }), records.encrypt(pattern(1)), encrypt("", { key })];
  for (let round = 0; round < 4; round++) {
    for (let count = 0; count < 3; count++) {
      for (const made of replacing(Date, "now", () => 0, make)) seen.add(String(await made));
    }
    await trap();
  }
  assert.equal(seen.size, 36);
});

test("the stack may run out anywhere in a call", () => {
  const records = Records.deterministic(key, "");
  const [record, errors] = [records.encrypt(pattern(3)), []];
  let opened;
  // Each frame on the way back tries with a little more room.
  function descend() {
    try {
      descend();
    } catch {
      // This is the bottom.
    }
    try {
      opened ??= records.decrypt(record);
    } catch (error) {
      errors[errors.length] = error;
    }
  }
  for (let count = 0; count < 3; count++) {
    opened = undefined;
    descend();
    sameBytes(opened, pattern(3));
  }
  const names = new Set(errors.map((it) => it.name));
  assert.includeMembers(["InternalError", "RangeError"], [...names]);
  assert.include(names, "InternalError");
  sameBytes(records.encrypt(pattern(3)), record);
});

test("when the module's memory is full, a call fails and the next one works", async () => {
  const records = Records.randomized(key, "");
  await trap();
  const memory = await moduleMemory();
  records.encrypt(data);
  // Pages that nothing touches cost nothing.
  memory.grow(2 ** 16 - memory.buffer.byteLength / 2 ** 16);
  await fails(encrypt("", { passphrase: "right" }), IoError, /Argon2id needs 256 MiB/);
  await fails(() => records.encrypt(new Uint8Array(2 ** 24)), InternalError);
  sameBytes(records.decrypt(records.encrypt(data)), data);
});

test("addresses above 2 GiB work", async () => {
  await trap();
  const memory = await moduleMemory();
  memory.grow(2 ** 15);
  const before = memory.buffer.byteLength;
  const large = pattern(2 ** 21);
  const records = Records.randomized(key, "", { type: "list[bytes]" });
  sameBytes(records.decrypt(records.encrypt([large]))[0], large);
  sameBytes(await (await openFile(new Blob([await encrypt(large, { key })]), { key })).read(), large);
  assert.isAbove(memory.buffer.byteLength, before);
  await trap();
});
