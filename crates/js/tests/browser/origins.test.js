// What only a page has: an origin, and frames.

import { test } from "node:test";

import { assert } from "chai";
import { IoError, Keyring, decrypt, encrypt, openFile } from "sealwright";

import { PIECE, fails, pattern, sameBytes } from "../support/helpers.js";
import { host } from "../support/hosting.js";

const key = Keyring.generate();
const data = pattern(3 * PIECE);
const sealed = await encrypt(data, { key });

test("a relative address, a blob: URL and another origin are read", async () => {
  const { path, atOtherOrigin } = await host(sealed);
  assert.notEqual(new URL(atOtherOrigin).origin, location.origin);
  for (const address of [path, atOtherOrigin, URL.createObjectURL(new Blob([sealed]))])
    sameBytes(await (await openFile(address, { key })).read(), data);
});

test("another origin that does not allow it is an IoError, which names the header that it hides", async () => {
  await fails(openFile((await host(sealed, "hide-range")).atOtherOrigin, { key }), IoError, /Expose-Headers/);
  await fails(openFile((await host(sealed, "no-cors")).atOtherOrigin, { key }), IoError, /could not be read/);
});

test("bytes and Blobs of another frame are taken", async () => {
  const frame = document.documentElement.appendChild(document.createElement("iframe")).contentWindow;
  sameBytes(await decrypt(frame.Uint8Array.from(sealed), { key }), data);
  sameBytes(await (await openFile(new frame.Blob([sealed]), { key })).read(), data);
});
