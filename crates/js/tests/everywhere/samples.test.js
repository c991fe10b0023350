// What the releases stored.

import { test } from "node:test";

import { assert } from "chai";
import { DecryptionStream, Identity, Keyring, Records, RejectedError, UsageError } from "sealwright";
import { decrypt, inspect, openFile } from "sealwright";

import { collect, fails, fromHex, load, loadText, sameBytes, sampleKey, textOf, utf8 } from "../support/helpers.js";

const FIRST = "tools/compat/0.1.0/samples";
const later = (name) => load(`tools/compat/samples/${name}`);
const LINES = utf8(Array.from({ length: 50_000 }, (_, index) => `${index + 1}\n`).join(""));

async function rows(name) {
  const lines = (await loadText(`${FIRST}/${name}`)).trim().split("\n");
  return lines.map((line) => line.split(" ").map((field) => (field === "-" ? "" : field)));
}

test("the files of 0.1.0", async () => {
  const opening = {
    key: (bytes) => ({ key: Keyring.parse(bytes) }),
    identity: (bytes) => ({ identities: Identity.parse(bytes) }),
    passphrase: (bytes) => ({ passphrase: textOf(bytes).replace(/\n$/, "") }),
  };
  const listed = await rows("files.txt");
  assert.isAbove(listed.length, 52);
  for (const [name, length, kind, opener, context] of listed) {
    const options = { ...opening[kind](await load(`${FIRST}/${opener}`)), context };
    const [file, data] = [await load(`${FIRST}/${name}`), LINES.subarray(0, length)];
    sameBytes(await decrypt(file, options), data, name);
    if (kind === "passphrase") continue;
    const ranged = async () => (await openFile(new Blob([file]), options)).read();
    if (name.includes("armor")) await fails(ranged, UsageError, /armored/);
    else sameBytes(await ranged(), data, name);
  }
});

test("the records of 0.1.0, but for the compact ones", async () => {
  const listed = (await rows("records.txt")).filter(([kind]) => !kind.startsWith("compact"));
  assert.lengthOf(listed, 16);
  const keyring = Keyring.parse(await sampleKey("rotated.keys"));
  for (const [kind, , length, ad, record] of listed) {
    sameBytes(Records[kind](keyring, "users.email").decrypt(fromHex(record), ad), LINES.subarray(0, length));
  }
});

test("a locked keyring", async () => {
  for (const options of [{ passphrase: "sample café" }, { identities: Identity.parse(await sampleKey("x25519")) }]) {
    const key = Keyring.unlock(await later("locked.keys"), options);
    assert.equal(textOf(await decrypt(await later("under-locked-keys.swr"), { key })), "frozen sample\n");
  }
});

test("signed files", async () => {
  const [key, signers] = [Keyring.parse(await later("signed.keys")), await later("signed.allowed")];
  for (const [name, length] of Object.entries({ ed25519: LINES.length, ecdsa: 1000, rsa: 0 })) {
    const context = `signed-${name}.swr`;
    const [blob, options] = [new Blob([await later(context)]), { key, context, signers }];
    const stream = new DecryptionStream(options);
    sameBytes(await collect(blob.stream().pipeThrough(stream)), LINES.subarray(0, length));
    assert.equal(stream.signer.name, name);
    if ((await inspect(blob)).armored) continue;
    const file = await openFile(blob, options);
    assert.deepEqual(file.signer, stream.signer);
    sameBytes(await file.read(65_000, 140_000), LINES.subarray(0, length).subarray(65_000, 140_000));
  }
});

test("what only the other languages open is described, and refused with its cause", async () => {
  const identities = Identity.parse(await sampleKey("x25519"));
  for (const [name, format, type, cause] of [
    ["recipient.age", "age", "age", /age file/],
    ["passphrase.age", "age", "scrypt", /age file/],
    ["external.swr", "sealwright", "external", /kms:\/\/sample/],
    ["plugin.swr", "sealwright", "age", /no key fits/],
  ]) {
    const file = await later(name);
    assert.deepInclude(await inspect(new Blob([file])), { format, slots: [{ type }] });
    await fails(decrypt(file, { identities }), RejectedError, cause, name);
    await fails(openFile(new Blob([file]), { identities }), RejectedError, cause, name);
  }
  const plugin = await later("plugin.identity");
  await fails(() => Identity.parse(plugin), UsageError, /JavaScript cannot run/);
});
