// What the module has freed is gone from its memory, but for its stack.

import { test } from "node:test";

import { assert } from "chai";
import { EncryptionStream, Key, Records, Tokens, decrypt, encrypt, openFile } from "sealwright";

import { CHEAP, PIECE, concat, errorOf, moduleMemory, pattern, settle, utf8 } from "../support/helpers.js";

/** The stack comes first. */
const STACK = 2 ** 20;
const key = Key.generate();
const SECRET = "a made-up secret of some length";
const data = concat([utf8(SECRET), pattern(2 * PIECE), utf8(SECRET)]);

async function isInMemory() {
  const heap = new Uint8Array((await moduleMemory()).buffer, STACK);
  return new TextDecoder("latin1").decode(heap).includes(SECRET);
}

test("no call leaves its plaintext or its passphrase", async () => {
  const [texts, tokens] = [Records.randomized(key, "", { type: "list[text]", padTo: 16 }), new Tokens(key, "")];
  for (const call of [
    async () => decrypt(await encrypt(data, { key, pad: true, armor: true }), { key }),
    async () => errorOf(decrypt((await encrypt(data, { key })).subarray(0, -1), { key })),
    async () => decrypt(await encrypt("", { passphrase: SECRET, ...CHEAP }), { passphrase: SECRET }),
    () => texts.decrypt(texts.reencrypt(texts.encrypt([SECRET, `${SECRET}é`]))),
    () => tokens.open(tokens.issue(SECRET, { ttl: 1000 })),
    () => errorOf(() => Key.parse(SECRET)),
  ]) {
    await call();
    assert.isFalse(await isInMemory(), String(call));
  }
});

test("a stream holds plaintext until it is cancelled", async () => {
  const { readable, writable } = new EncryptionStream({ key });
  const written = writable.getWriter().write(utf8(SECRET));
  await settle();
  assert.isTrue(await isInMemory());
  await Promise.allSettled([readable.cancel(), written]);
  assert.isFalse(await isInMemory());
});

test("an open file holds plaintext until it is closed", async () => {
  const file = await openFile(new Blob([await encrypt(data, { key })]), { key });
  await file.read(1, 2);
  assert.isTrue(await isInMemory());
  file.close();
  assert.isFalse(await isInMemory());
});
