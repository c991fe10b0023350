// Times the built package beside `age-encryption`, and prints JSON. `tools/bench/report javascript` publishes it.
// usage: node bench.js [ROUNDS]

import assert from "node:assert/strict";
import { randomFillSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { brotliCompressSync, gzipSync } from "node:zlib";

import * as age from "age-encryption";
import * as ours from "sealwright";

const rounds = Number(process.argv[2] ?? 3);
const data = randomFillSync(new Uint8Array(100 * 2 ** 20));

// Both encrypt to the same X25519 recipient.
const identity = await age.generateX25519Identity();
const recipients = await age.identityToRecipient(identity);
const identities = ours.Identity.parse(identity);
const [encrypter, decrypter] = [new age.Encrypter(), new age.Decrypter()];
encrypter.addRecipient(recipients);
decrypter.addIdentity(identity);

/** Pieces of 64 KiB, as Node.js reads a file. */
function* pieces(bytes) {
  for (let at = 0; at < bytes.length; at += 65536) yield bytes.subarray(at, at + 65536);
}

const streamed = (transform) => async (bytes) => {
  const parts = [];
  for await (const part of await transform(ReadableStream.from(pieces(bytes)))) parts.push(part);
  return parts;
};

const contenders = {
  stream: [
    streamed((stream) => stream.pipeThrough(new ours.EncryptionStream({ recipients }))),
    streamed((stream) => stream.pipeThrough(new ours.DecryptionStream({ identities }))),
  ],
  "age-stream": [streamed((stream) => encrypter.encrypt(stream)), streamed((stream) => decrypter.decrypt(stream))],
  whole: [(bytes) => ours.encrypt(bytes, { recipients }), (bytes) => ours.decrypt(bytes, { identities })],
  "age-whole": [(bytes) => encrypter.encrypt(bytes), (bytes) => decrypter.decrypt(bytes)],
};

const seconds = {};

/** Keeps the best time of `work` under this name and direction. */
async function time(name, direction, work) {
  const start = performance.now();
  const result = await work();
  const best = (seconds[name] ??= [Infinity, Infinity]);
  best[direction] = Math.min(best[direction], (performance.now() - start) / 1000);
  return result;
}

const joined = (result) => Buffer.concat([result].flat());
const key = ours.Keyring.generate();
const [records, tokens] = [ours.Records.randomized(key, "bench"), new ours.Tokens(key, "bench")];
const value = data.slice(0, 32);
const CALLS = 20_000;
const many = (work) => () => Array.from({ length: CALLS }, work)[0];

for (let round = 0; round < rounds; round++) {
  for (const [name, [encrypt, decrypt]] of Object.entries(contenders)) {
    const file = joined(await time(name, 0, () => encrypt(data)));
    assert(joined(await time(name, 1, () => decrypt(file))).equals(data));
  }
  const [seal, issue] = [many(() => records.encrypt(value)), many(() => tokens.issue(value, { ttl: 900 }))];
  const [record, token] = [await time("record", 0, seal), await time("token", 0, issue)];
  const [unseal, open] = [many(() => records.decrypt(record)), many(() => tokens.open(token))];
  assert.deepEqual([await time("record", 1, unseal), await time("token", 1, open)], [value, value]);

  const passphrase = "correct horse";
  const locked = await time("passphrase", 0, () => ours.encrypt(value, { passphrase }));
  assert.deepEqual(await time("passphrase", 1, () => ours.decrypt(locked, { passphrase })), value);
}

const read = (path) => readFileSync(new URL(path, import.meta.url));
const module = read("dist/sealwright.wasm");
console.log(
  JSON.stringify({
    node: process.versions.node,
    peer: JSON.parse(read("package.json")).devDependencies["age-encryption"],
    calls: CALLS,
    seconds,
    module: [module, gzipSync(module, { level: 9 }), brotliCompressSync(module)].map((it) => it.length),
  }),
);
