// What only Node.js has: its streams, files, sandboxes and `inspect`.

import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { createReadStream, createWriteStream, openAsBlob } from "node:fs";
import { join } from "node:path";
import { Duplex, Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { test } from "node:test";
import { inspect } from "node:util";
import { runInNewContext } from "node:vm";

import { DecryptionStream, EncryptionStream, Identity, Index, IoError, Keyring, Records } from "sealwright";
import { RejectedError, Tokens, UsageError, decrypt, encrypt, openFile } from "sealwright";

import { PIECE, concat, errorOf, fails, pattern, sameBytes, sampleKey } from "../support/helpers.js";
import { folder, read, write } from "../support/programs.js";

const key = Keyring.generate();
const data = pattern(20 * PIECE + 1);
const sealed = await encrypt(data, { key });
const path = (name) => join(folder, name);
const into = (parts) => new Writable({ write: (chunk, _, done) => done(void parts.push(chunk)) });
const WAYS = [(stream) => stream, (stream) => Duplex.fromWeb(stream)];

test("pipeline takes the streams as they are, and through Duplex.fromWeb", async () => {
  write("plain", data);
  for (const adapt of WAYS) {
    const streams = [new EncryptionStream({ key }), new DecryptionStream({ key })].map(adapt);
    await pipeline(createReadStream(path("plain")), ...streams, createWriteStream(path("copy")));
    sameBytes(read("copy"), data);
  }
});

test("a pipeline whose source fails, is destroyed or is aborted seals nothing", async () => {
  const endings = [
    (source) => source.destroy(new Error("the disk failed")),
    (source) => source.destroy(),
    (_, controller) => controller.abort(),
  ];
  for (const adapt of WAYS) {
    for (const end of endings) {
      const [parts, controller] = [[], new AbortController()];
      let count = 0;
      const source = new Readable({
        read: () => (count++ < 3 ? source.push(pattern(PIECE)) : end(source, controller)),
      });
      const { signal } = controller;
      assert(
        (await errorOf(pipeline(source, adapt(new EncryptionStream({ key })), into(parts), { signal }))) instanceof
          Error,
      );
      await fails(decrypt(concat(parts), { key }), RejectedError);
    }
  }
});

test("a pipeline fails with a cut file's error, and with its sink's", async () => {
  const source = (bytes) => Readable.from([bytes]);
  await fails(pipeline(source(sealed.subarray(0, -1)), new DecryptionStream({ key }), into([])), RejectedError);
  const full = new Writable({ write: (chunk, _, done) => done(new Error("the disk is full")) });
  await fails(pipeline(source(data), new EncryptionStream({ key }), full), Error, /disk is full/);
});

test("a file on disk is read through openAsBlob, until it changes", async () => {
  write("file", sealed);
  const file = await openFile(await openAsBlob(path("file")), { key });
  sameBytes(await file.read(PIECE + 1, 18 * PIECE), data.subarray(PIECE + 1, 18 * PIECE));
  write("file", "");
  await fails(file.read(PIECE), IoError);
  await fails(openFile(path("file"), { key }), UsageError, /openAsBlob/);
});

test("reads leave no listener on a signal", async () => {
  const { signal } = new AbortController();
  const file = await openFile(new Blob([sealed]), { key, request: { signal } });
  const reads = Array.from({ length: 20 }, (_, index) => file.read(index * PIECE, index * PIECE + 1));
  assert.equal(getEventListeners(signal, "abort").length, 1);
  await Promise.all(reads);
  assert.equal(getEventListeners(signal, "abort").length, 0);
});

test("values of a test runner's sandbox are taken", async () => {
  const [bytes, options, date] = runInNewContext("[new Uint8Array([0, 1]), { key }, new Date(0)]", { key });
  sameBytes(await decrypt(await encrypt(bytes, options), options), pattern(2));
  for (const [type, value, expected] of [
    ["list[bytes]", [bytes], [pattern(2)]],
    ["timestamp", date, date.toISOString()],
  ]) {
    const records = Records.randomized(key, "", { type });
    assert.deepEqual(records.decrypt(records.encrypt(value)), expected);
  }
});

test("printing, JSON and cloning show only ids", async () => {
  const { id } = key.primary;
  const objects = [
    Identity.parse(await sampleKey("x25519")),
    Records.randomized(key, ""),
    new Tokens(key, ""),
    new Index(key.primary, ""),
  ];
  for (const object of objects) assert.deepEqual(Reflect.ownKeys(object), []);
  for (const shown of [JSON.parse(JSON.stringify(key)), structuredClone(key)]) {
    assert.deepEqual(shown, { primary: { id }, keys: [{ id }] });
  }
  const printed = inspect([key.primary, ...objects], {
    showHidden: true,
    depth: null,
    getters: true,
    breakLength: Infinity,
  });
  assert.equal(printed, `[ Key { id: '${id}' }, Identity {}, Records {}, Tokens {}, Index {}, [length]: 5 ]`);
});
