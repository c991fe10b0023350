// Parts of a file, from a server that misbehaves.

import { test } from "node:test";

import { assert } from "chai";
import { IoError, Keyring, RejectedError, UsageError, encrypt, inspect, openFile } from "sealwright";

import { PIECE, collect, errorOf, fails, load, pattern, sameBytes, sampleKey } from "../support/helpers.js";
import { host } from "../support/hosting.js";

const key = Keyring.generate();
const data = pattern(2 ** 20 + 2 * PIECE + 1000);
const sealed = await encrypt(data, { key });

const FAULTS = {
  "ignore-range": /does not answer range requests/,
  // Chromium itself refuses a compressed answer to a range request.
  "ignore-range-and-compress": /does not answer range requests|could not be read/,
  compress: /compresses|could not be read/,
  "other-range": /another range/,
  "no-size": /without the file's size/,
  "negative-size": /another range/,
  short: /fewer bytes/,
  cut: /could not be read/,
  forbid: /status 403/,
  unsatisfiable: /status 416/,
};

for (const [manner, cause] of Object.entries(FAULTS)) {
  test(`${manner}: an IoError that names the cause and no URL, after which a read may be made again`, async () => {
    const hosted = await host(sealed);
    const url = `${hosted.url}?signature=made-up`;
    const file = await openFile(url, { key });
    await hosted.behave(manner);
    const calls = [
      () => openFile(url, { key }),
      () => inspect(url),
      () => file.read(0, PIECE),
      () => collect(file.stream()),
    ];
    for (const call of calls) assert.notMatch((await fails(call, IoError, cause)).message, /made-up|127/);
    await hosted.requests();
    await hosted.behave("right");
    sameBytes(await file.read(), data);
  });
}

test("redirects and mirrors with different ETags do no harm", async () => {
  for (const manner of ["redirect", "mirrors"]) {
    const file = await openFile((await host(sealed, manner)).url, { key });
    sameBytes(await file.read(PIECE, 3 * PIECE), data.subarray(PIECE, 3 * PIECE));
  }
});

test("a small file takes one request, and needs no ranges even if it has several chunks", async () => {
  const bytes = await load("tools/compat/0.1.0/samples/files/full-chunks.swr");
  for (const manner of ["right", "ignore-range", "ignore-range-and-length"]) {
    const hosted = await host(bytes, manner);
    const file = await openFile(hosted.url, { key: Keyring.parse(await sampleKey("rotated.keys")) });
    assert.lengthOf(await file.read(), 8192);
    assert.lengthOf(await hosted.requests(), 1);
  }
});

test("other bytes under the right headers are refused", async () => {
  const hosted = await host(sealed);
  const file = await openFile(hosted.url, { key });
  await hosted.behave("other-bytes");
  await fails(file.read(0, 1), RejectedError, /damaged/);
});

test("a file that was replaced is not called damaged", async () => {
  for (const length of [0, 100, data.length - 1, data.length]) {
    const hosted = await host(sealed);
    const file = await openFile(hosted.url, { key });
    await hosted.replace(await encrypt(data.subarray(0, length), { key }));
    await fails(file.read(PIECE, PIECE + 1), IoError, /has changed/);
  }
});

for (const manner of ["stall", "stall-headers"]) {
  test(`${manner}: an abort, a close and a cancel each end the wait and the request`, async () => {
    const endings = {
      async abort({ controller, read }) {
        controller.abort("enough");
        assert.equal(await errorOf(read), "enough");
      },
      close: ({ file, read }) => (file.close(), fails(read, UsageError, /closed/)),
      cancel: async ({ reader, read }) => (await reader.cancel(), assert.isTrue((await read).done)),
    };
    for (const end of Object.values(endings)) {
      const [hosted, controller] = [await host(sealed), new AbortController()];
      const file = await openFile(hosted.url, { key, request: { signal: controller.signal } });
      await hosted.behave(manner);
      const reader = file.stream(0, PIECE).getReader();
      const read = reader.read();
      await hosted.whenAsked();
      await end({ controller, file, reader, read });
      await hosted.requests();
    }
  });

  test(`${manner}: opening can be aborted`, async () => {
    const [hosted, controller] = [await host(sealed, manner), new AbortController()];
    const options = { key, request: { signal: controller.signal } };
    const opening = openFile(hosted.url, options);
    await hosted.whenAsked();
    controller.abort("enough");
    assert.equal(await errorOf(opening), "enough");
    assert.equal(await errorOf(openFile(hosted.url, options)), "enough");
    assert.deepEqual(await hosted.requests(), []);
  });
}

test("closing a file ends the request of a stream that nobody reads any more", async () => {
  const hosted = await host(sealed);
  const file = await openFile(hosted.url, { key });
  await hosted.behave("stall");
  const reader = file.stream().getReader();
  await reader.read();
  file.close();
  await hosted.requests();
  await fails(reader.read(), UsageError, /closed/);
});

test("an address that cannot be fetched is refused, and not shown", async () => {
  const { url } = await host(sealed);
  for (const address of ["file:///made-up", "data:,made-up", url.replace("//", "//user:made-up@")]) {
    const error = await fails(openFile(address, { key }), UsageError);
    assert.notInclude(`${error.message}${error.cause}`, "made-up");
  }
});
