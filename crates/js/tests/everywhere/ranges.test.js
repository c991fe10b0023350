// Parts of a file, from a Blob and from a server that behaves.

import { test } from "node:test";

import { assert } from "chai";
import { Identity, IoError, Key, Keyring, RejectedError, UnknownKeyError, UsageError } from "sealwright";
import { encrypt, inspect, openFile } from "sealwright";

import { PIECE, collect, errorOf, fails, flipped, pattern, sameBytes, sampleKey, seeded } from "../support/helpers.js";
import { host } from "../support/hosting.js";

const key = Keyring.generate();
const MIB = 2 ** 20;
const data = pattern(2 * MIB + 1000);
const sealed = await encrypt(data, { key });

test("any range of any length of file is read, many at once", async () => {
  const random = seeded(3);
  for (const length of [0, 1, PIECE - 1, PIECE, PIECE + 1, MIB, data.length]) {
    for (const options of [{}, { pad: true, mode: "civ" }]) {
      const plain = data.subarray(0, length);
      const bytes = await encrypt(plain, { key, ...options });
      const offset = () => Math.max(0, random.pick([0, PIECE, MIB, length, random(length + 1)]) + random(3) - 1);
      for (const source of [new Blob([bytes]), new URL((await host(bytes)).url)]) {
        const file = await openFile(source, { key });
        assert.equal(file.size, length);
        const ranges = [[], [1], ...Array.from({ length: 4 }, () => [offset(), offset()])];
        const read = async (range, index) => {
          const part = await (index % 2 ? collect(file.stream(...range)) : file.read(...range));
          sameBytes(part, plain.subarray(...range), `${range} of ${length}`);
        };
        await Promise.all(ranges.map(read));
      }
    }
  }
});

test("opening takes two requests and a read one, for only its chunks and with the caller's headers", async () => {
  const hosted = await host(sealed);
  const file = await openFile(hosted.url, { key, request: { headers: { authorization: "Bearer made-up" } } });
  const opening = await hosted.requests();
  assert.deepEqual(
    opening.map((it) => it.authorization),
    ["Bearer made-up", "Bearer made-up"],
  );
  const chunks = async (...range) => {
    await file.read(...range);
    return (await hosted.requests()).map(({ start, end }) => Math.round((end - start) / PIECE));
  };
  assert.deepEqual(await chunks(PIECE + 1, PIECE + 2), [1]);
  assert.deepEqual(await chunks(MIB - 1, MIB + 1), [2]);
  assert.deepEqual(await chunks(), [32]);
  assert.deepEqual(await chunks(2 * MIB), []);
  assert.deepEqual(await chunks(5, 5), []);
  await file.stream().cancel();
  assert.deepEqual(await hosted.requests(), []);
  await inspect(hosted.url);
  assert.lengthOf(await hosted.requests(), 1);
});

test("a header above 64 KiB takes more requests, and is found in armor too", async () => {
  const recipients = Array(60).fill(await sampleKey("ssh-rsa.pub"));
  const keys = Array.from({ length: 900 }, () => Key.generate());
  const identities = Identity.parse(await sampleKey("ssh-rsa"));
  const hosted = await host(await encrypt(data, { key: keys, recipients }));
  sameBytes(await (await openFile(hosted.url, { identities })).read(0, 9), pattern(9));
  assert.lengthOf(await hosted.requests(), 3);
  const armored = await inspect(new Blob([await encrypt("", { key: keys, recipients, armor: true })]));
  assert.deepEqual(armored.slots, (await inspect(hosted.url)).slots);
  assert.deepEqual(armored.slots[899], { type: "key", id: keys[899].id });
});

test("inspect tells how a file was made", async () => {
  const summary = await inspect(new File([await encrypt("", { key, pad: true })], "name"));
  const slots = [{ type: "key", id: key.primary.id }];
  assert.deepEqual(summary, { format: "sealwright", armored: false, padded: true, signed: false, slots });
  for (const bytes of ["", "plain text", sealed.subarray(0, 30)])
    await fails(inspect(new Blob([bytes])), RejectedError);
});

test("a file that is cut, longer, empty or for another key does not open", async () => {
  const last = sealed.length - 1032;
  for (const parts of [
    [],
    [sealed.subarray(0, 50)],
    [sealed.subarray(0, -1)],
    [sealed.subarray(0, last)],
    [sealed, "x"],
  ]) {
    await fails(openFile(new Blob(parts), { key }), RejectedError);
    await fails(openFile((await host(new Blob(parts))).url, { key }), RejectedError);
  }
  const error = await fails(openFile(new Blob([sealed]), { key: Key.generate() }), UnknownKeyError);
  assert.equal(error.keyId, key.primary.id);
});

test("a damaged chunk fails the reads that need it, and no others", async () => {
  const file = await openFile(new Blob([flipped(sealed, 1.5 * PIECE)]), { key });
  await fails(file.read(PIECE - 1, PIECE + 1), RejectedError, /damaged/);
  await fails(collect(file.stream()), RejectedError, /damaged/);
  sameBytes(await file.read(0, PIECE), data.subarray(0, PIECE));
  sameBytes(await file.read(2 * PIECE), data.subarray(2 * PIECE));
});

test("a Blob that fails is an IoError with its cause", async () => {
  const [blob, cause] = [new Blob([sealed]), new Error("the file is gone")];
  const file = await openFile(blob, { key });
  blob.slice = () => ({ stream: () => new ReadableStream({ pull: (it) => it.error(cause) }) });
  assert.equal((await fails(file.read(0, 1), IoError)).cause, cause);
});

test("a signal stops the reading of a Blob", async () => {
  const controller = new AbortController();
  const file = await openFile(new Blob([sealed]), { key, request: { signal: controller.signal } });
  const read = file.read();
  controller.abort("enough");
  assert.equal(await errorOf(read), "enough");
  assert.equal(await errorOf(file.read(2 * MIB)), "enough");
});

test("offsets are whole numbers, and a closed file reads nothing", async () => {
  const file = await openFile(new Blob([sealed]), { key });
  for (const offset of [-1, 0.5, NaN, Infinity, 2 ** 53]) await fails(file.read(offset), UsageError);
  for (const offset of ["1", 1n, null]) await fails(file.read(0, offset), TypeError);
  assert.lengthOf(await file.read(2 ** 32 + 1, 2 ** 40), 0);
  const read = file.read();
  file.close();
  file.close();
  for (const it of [read, () => file.read(0, 0), () => file.stream()]) await fails(it, UsageError, /closed/);
});
