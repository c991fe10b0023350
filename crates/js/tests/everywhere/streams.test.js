import { test } from "node:test";

import { assert } from "chai";
import { DecryptionStream, EncryptionStream, Keyring, RejectedError, decrypt, encrypt } from "sealwright";

import { PIECE, collect, concat, errorOf, fails, flipped, moduleMemory, pattern } from "../support/helpers.js";
import { sameBytes, seeded, settle, split } from "../support/helpers.js";

const key = Keyring.generate();
const MIB = 2 ** 20;
const data = pattern(MIB + 5);
const sealed = await encrypt(data, { key });
const DIRECTIONS = [
  [EncryptionStream, data],
  [DecryptionStream, sealed],
];

test("every length at a boundary goes through, however it is split", async () => {
  const random = seeded(2);
  const lengths = [0, 1, ...[PIECE, 2 * PIECE, 4 * PIECE].flatMap((it) => [it - 1, it, it + 1])];
  for (const length of lengths) {
    for (const options of [{}, { pad: true }, { armor: true }, { mode: "civ", pad: true, armor: true }]) {
      const plain = data.subarray(0, length);
      const next = () => random.pick([0, 1, 7, PIECE - 1, PIECE, PIECE + 32, 5 * PIECE]);
      const file = await collect(split(plain, next).pipeThrough(new EncryptionStream({ key, ...options })));
      assert.equal(file.length, (await encrypt(plain, { key, ...options })).length);
      sameBytes(await decrypt(file, { key }), plain);
      sameBytes(await collect(split(file, next).pipeThrough(new DecryptionStream({ key }))), plain);
    }
  }
});

test("a small file goes through a byte at a time, and is refused if it is cut at any", async () => {
  for (const armor of [false, true]) {
    const file = await encrypt(pattern(9), { key, armor });
    sameBytes(await collect(split(file, () => 1).pipeThrough(new DecryptionStream({ key }))), pattern(9));
    // Armor may lack its last line feed.
    for (let end = 0; end < file.length - Number(armor); end++) {
      await fails(collect(split(file.subarray(0, end)).pipeThrough(new DecryptionStream({ key }))), RejectedError);
    }
  }
});

test("damage ends both sides with one error, after only authentic data", async () => {
  const [stream, parts] = [new DecryptionStream({ key }), []];
  const written = errorOf(split(flipped(sealed, 3.5 * PIECE)).pipeTo(stream.writable));
  const error = await fails(collect(stream.readable, parts), RejectedError, /damaged/);
  assert.equal(await written, error);
  const released = concat(parts);
  assert.isAtMost(released.length, 3 * PIECE);
  sameBytes(released, data.subarray(0, released.length));
});

test("a source is read only as fast as the reader asks", async () => {
  for (const [Stream, input] of DIRECTIONS) {
    let pulled = 0;
    const reader = split(input, () => (pulled++, PIECE))
      .pipeThrough(new Stream({ key }))
      .getReader();
    for (const reads of [0, 1, 2]) {
      await settle();
      assert.isAtMost(pulled, reads + 3);
      await reader.read();
    }
    await reader.cancel();
  }
});

test("one large write and its padding come out in small parts, and take little of the module's memory", async () => {
  const memory = await moduleMemory();
  const [before, length] = [memory.buffer.byteLength, 64 * MIB + 1];
  const stream = new EncryptionStream({ key, pad: true });
  const reader = split(new Uint8Array(length), () => length)
    .pipeThrough(stream)
    .getReader();
  let total = 0;
  for (let read; !(read = await reader.read()).done; total += read.value.length) {
    assert.isAtMost(read.value.length, 1.1 * MIB);
  }
  assert.isAbove(total, length + 1.9 * MIB);
  assert.isAtMost(memory.buffer.byteLength - before, 4 * MIB);
});

test("a source that fails at any moment never gives a sealed file", async () => {
  for (const pad of [false, true]) {
    for (const count of [0, 1, 2, 5]) {
      const [reason, parts] = [new Error("the disk failed"), []];
      let pulled = 0;
      const source = split(data, () => {
        if (pulled++ === count) throw reason;
        return PIECE;
      });
      assert.equal(await errorOf(collect(source.pipeThrough(new EncryptionStream({ key, pad })), parts)), reason);
      await fails(decrypt(concat(parts), { key }), RejectedError);
    }
  }
});

/** Writes all, closes, and reads `count` parts. It returns whether there were that many. */
async function startReading(Stream, input, count) {
  const { readable, writable } = new Stream({ key });
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  const writes = Promise.allSettled([writer.write(input), writer.close()]);
  for (let index = 0; index < count; index++) if ((await reader.read()).done) return undefined;
  return { reader, writer, writes };
}

test("cancelling at any moment settles the writes, and only with its reason", async () => {
  for (const [Stream, input] of DIRECTIONS) {
    for (const turns of [0, 1, 2, 3, Infinity]) {
      for (let count = 0, at; (at = await startReading(Stream, input, count)); count++) {
        if (turns === Infinity) await settle();
        else for (let turn = 0; turn < turns; turn++) await undefined;
        await at.reader.cancel("enough");
        const writes = await at.writes;
        for (const { reason = "enough" } of writes) assert.equal(reason, "enough", `after ${count} parts`);
        if (count < 3) assert.equal(writes[1].status, "rejected");
      }
    }
  }
});

test("aborting ends a write that waits for a reader, who then gets the reason", async () => {
  for (const [Stream, input] of DIRECTIONS) {
    for (const count of [0, 1, 2]) {
      const { reader, writer, writes } = await startReading(Stream, input, count);
      await settle();
      let isAborted = false;
      writer.abort("enough").then(() => (isAborted = true));
      await settle();
      assert.isTrue(isAborted);
      assert.deepEqual(
        (await writes).map((it) => it.reason),
        ["enough", "enough"],
      );
      assert.equal(await errorOf(reader.read()), "enough");
    }
  }
});

test("a pipe's signal fails the output", async () => {
  const [controller, parts] = [new AbortController(), []];
  let pulled = 0;
  const source = split(data, () => (++pulled === 3 && controller.abort("enough"), PIECE));
  const output = source.pipeThrough(new EncryptionStream({ key }), { signal: controller.signal });
  assert.equal(await errorOf(collect(output, parts)), "enough");
  await fails(decrypt(concat(parts), { key }), RejectedError);
});

test("a stream gives its memory back however it ends", async () => {
  const memory = await moduleMemory();
  const endings = [({ reader }) => reader.cancel(), ({ writer }) => writer.abort()];
  const kept = [];
  async function round() {
    for (const [Stream, input] of DIRECTIONS) {
      for (const end of endings) {
        // Kept, so that the garbage collector cannot be what frees them.
        kept.push(await startReading(Stream, input, 1));
        await end(kept.at(-1));
      }
      kept.push(new Stream({ key }));
      await Promise.allSettled([collect(split(input.subarray(0, 5 * PIECE)).pipeThrough(kept.at(-1)))]);
    }
  }
  await round();
  const before = memory.buffer.byteLength;
  for (let count = 0; count < 30; count++) await round();
  assert.isAtMost(memory.buffer.byteLength - before, MIB);
});

test("a buffer may be used again once its write is done, and at once after encrypt", async () => {
  const { readable, writable } = new EncryptionStream({ key });
  const [file, writer, buffer] = [collect(readable), writable.getWriter(), new Uint8Array(1000)];
  for (let at = 0; at < 200_000; at += buffer.length) {
    buffer.set(data.subarray(at, at + buffer.length));
    await writer.write(buffer);
  }
  await writer.close();
  sameBytes(await decrypt(await file, { key }), data.subarray(0, 200_000));

  const copy = data.slice();
  const whole = encrypt(copy, { key });
  copy.fill(0);
  sameBytes(await decrypt(await whole, { key }), data);
});

test("a buffer that is transferred or shrinks during its write fails that stream alone", async () => {
  const losses = [(buffer) => structuredClone(buffer, { transfer: [buffer] }), (buffer) => buffer.resize(10)];
  for (const [index, lose] of losses.entries()) {
    for (const count of [0, 1]) {
      const other = await startReading(EncryptionStream, data, 1);
      const chunk = new Uint8Array(new ArrayBuffer(MIB, index ? { maxByteLength: MIB } : {}), 0, MIB);
      if (count === 0) lose(chunk.buffer);
      const { reader, writes } = await startReading(EncryptionStream, chunk, count);
      if (count > 0) lose(chunk.buffer);
      const error = await errorOf(async () => {
        while (!(await reader.read()).done);
      });
      assert.instanceOf(error, TypeError);
      assert.equal((await writes)[0].reason, error);
      while (!(await other.reader.read()).done);
    }
  }
});

test("a chunk that is no bytes fails the stream", async () => {
  for (const chunk of ["text", 5, null, new Uint16Array(2)]) {
    const source = new ReadableStream({ start: (it) => (it.enqueue(chunk), it.close()) });
    await fails(collect(source.pipeThrough(new EncryptionStream({ key }))), TypeError, /a chunk must be/);
  }
});
