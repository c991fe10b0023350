// Damaged input gets an error that names it. It never stops the module, where lengths have 32 bits.

import { test } from "node:test";

import { assert } from "chai";
import { Identity, Keyring, Records, RejectedError, Tokens, UsageError } from "sealwright";
import { decrypt, encrypt, inspect, openFile, recordToText } from "sealwright";

import { concat, fromBase64, load, sampleKey, seeded, textOf, utf8 } from "../support/helpers.js";

const random = seeded(4);
const key = Keyring.parse(await sampleKey("rotated.keys"));
const sample = (name) => load(`tools/compat/0.1.0/samples/files/${name}.swr`);
const later = (name) => load(`tools/compat/samples/${name}`);
const EXTREMES = [
  [0],
  [255],
  [255, 255, 255, 255],
  [255, 255, 255, 127],
  [0, 0, 0, 128],
  [127, 255, 255, 255],
  [0, 0, 0, 0],
];

function mutate(bytes) {
  // Headers come first.
  const at = random(Math.min(bytes.length, random.pick([40, 200, Infinity])));
  const splice = (count, ...inserted) => concat([bytes.subarray(0, at), inserted, bytes.subarray(at + count)]);
  const extreme = random.pick(EXTREMES);
  return random.pick([
    () => splice(1, bytes[at] ^ (1 << random(8))),
    () => splice(extreme.length, ...extreme),
    () => splice(0, random(256)),
    () => splice(1 + random(8)),
    () => splice(bytes.length),
  ])();
}

/** Mutates what the longest run of Base64 holds, which a change to the text seldom reaches. */
function mutateInside(bytes) {
  const text = textOf(bytes);
  const [run] = text.match(/(?:[\w+/=]{40,}\n)+[\w+/=]*(?=\n-)|AAAA[\w+/=]+/);
  const changed = btoa(String.fromCharCode(...mutate(fromBase64(run))));
  return utf8(text.replace(run, run.includes("\n") ? (changed.match(/.{1,70}/g) ?? []).join("\n") : changed));
}

async function fuzz(bytes, rounds, use, change = mutate) {
  let refused = 0;
  for (let round = 0; round < rounds; round++) {
    const changed = change(bytes);
    try {
      await use(changed);
    } catch (error) {
      assert.isTrue(
        error instanceof RejectedError || error instanceof UsageError,
        `round ${round}: ${error.cause ?? error}`,
      );
      refused++;
    }
  }
  assert.isAbove(refused, rounds / 10);
}

const opening = (options) => async (bytes) => {
  const blob = new Blob([bytes]);
  const ranged = async () => (await openFile(blob, options)).read();
  await random.pick([() => decrypt(bytes, options), ranged, () => inspect(blob)])();
};

test("files", async () => {
  for (const name of ["och-simpira-pad", "civ-sparkle-pad-armor", "padding-fills-a-chunk", "largest-chunk"]) {
    await fuzz(await sample(name), 150, opening({ key }));
  }
  await fuzz(await sample("och-simpira-armor"), 150, opening({ key }), mutateInside);
  await fuzz(await later("recipient.age"), 100, (bytes) => inspect(new Blob([bytes])));
});

test("slots for identities and passphrases", async () => {
  for (const name of ["x25519", "post-quantum", "ssh-ed25519", "ssh-rsa"]) {
    await fuzz(await sample(name), 40, opening({ identities: Identity.parse(await sampleKey(name)) }));
  }
  await fuzz(await sample("every-slot"), 100, opening({ passphrase: "wrong", maxPassphraseMemory: 2 ** 20 }));
});

test("identities and recipients", async () => {
  const encrypting = (recipients) => encrypt("", { recipients });
  for (const name of ["x25519", "post-quantum", "ssh-ed25519", "ssh-rsa"]) {
    const file = await sample(name);
    const decrypting = (bytes) => decrypt(file, { identities: Identity.parse(bytes) });
    for (const change of name.startsWith("ssh") ? [mutate, mutateInside] : [mutate]) {
      await fuzz(await sampleKey(name), 50, decrypting, change);
      await fuzz(await sampleKey(`${name}.pub`), 50, encrypting, change);
    }
  }
});

test("keyrings", async () => {
  for (const name of ["rotated.keys", "utf-16.keys"]) await fuzz(await sampleKey(name), 200, Keyring.parse);
  const identities = Identity.parse(await sampleKey("x25519"));
  await fuzz(await later("locked.keys"), 100, (bytes) => Keyring.unlock(bytes, { identities }), mutateInside);
});

test("signers and signed files", async () => {
  const [context, signers] = ["signed-rsa.swr", await later("signed.allowed")];
  const options = { key: Keyring.parse(await later("signed.keys")), context, signers };
  const file = await later(context);
  await fuzz(file, 100, opening(options));
  await fuzz(await later("signed-ecdsa.swr"), 100, opening({ ...options, context: "signed-ecdsa.swr" }));
  const dated = textOf(signers).replaceAll(
    "namespaces=",
    'valid-after="20200101Z",valid-before="99991231235959Z",namespaces=',
  );
  await decrypt(file, { ...options, signers: dated });
  for (const line of dated.trim().split("\n")) {
    for (const change of [mutate, mutateInside]) {
      await fuzz(utf8(line), 40, (bytes) => decrypt(file, { ...options, signers: bytes }), change);
    }
  }
});

test("tokens and records", async () => {
  const [tokens, records] = [new Tokens(key, ""), Records.randomized(key, "", { type: "list[text]", padTo: 8 })];
  const record = records.encrypt(["a", null]);
  await fuzz(utf8(tokens.issue("data", { ttl: 1000 })), 300, (bytes) => tokens.open(textOf(bytes)));
  await fuzz(record, 300, (bytes) => records.reencrypt(bytes));
  await fuzz(utf8(recordToText(record)), 300, (bytes) => records.decrypt(textOf(bytes)));
  const decimals = Records.randomized(key, "", { type: "decimal" });
  await fuzz(utf8("-12345678901234567890.50E+4294967297"), 300, (bytes) => decimals.encrypt(textOf(bytes)));
});
