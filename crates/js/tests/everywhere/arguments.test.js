// What callers get wrong.

import { test } from "node:test";

import { assert } from "chai";
import * as sealwright from "sealwright";

import { CHEAP, collect, errorOf, fails, pattern, sameBytes, sampleKey, textOf, utf8 } from "../support/helpers.js";

const { DecryptionStream, EncryptionStream, Identity, Index, Key, Keyring, Records, Tokens } = sealwright;
const { RejectedError, UnknownKeyError, UsageError, WrongPassphraseError } = sealwright;
const { decrypt, encrypt, inspect, openFile, recordFromText, recordToText } = sealwright;

const key = Keyring.generate();
const sealed = await encrypt("data", { key });
const blob = new Blob([sealed]);
const records = Records.deterministic(key, "purpose");
const record = records.encrypt(pattern(3));
const tokens = new Tokens(key, "purpose");
const token = tokens.issue("data", { ttl: 1000 });
const locked = key.toLockedText({ passphrase: "right", ...CHEAP });
const [identity, lockedIdentity] = [await sampleKey("x25519"), await sampleKey("ssh-locked")];

const VALUES = {
  undefined: undefined,
  null: null,
  boolean: true,
  number: 5,
  bigint: 5n,
  string: "made-up",
  bytes: pattern(5),
  words: new Uint16Array(2),
  object: { made: "up" },
  array: [[]],
  promise: Promise.resolve(),
  function: () => {},
  symbol: Symbol("made-up"),
};

/** Each place that takes an argument, after the kinds of value that are no TypeError there. */
const PLACES = {
  "": [
    (it) => new Index(it, ""),
    (it) => new Tokens(it, ""),
    (it) => Records.randomized(it, ""),
    (it) => new Keyring(it),
    (it) => new Keyring([it]),
    (it) => new Identity(it),
    (it) => new Records(key, "", it),
    (it) => tokens.issue("", it),
  ],
  undefined: [
    (it) => encrypt("", it),
    (it) => decrypt(sealed, it),
    (it) => new EncryptionStream(it),
    (it) => new DecryptionStream(it),
    (it) => openFile(blob, it),
    (it) => inspect(blob, it),
    (it) => key.toLockedText(it),
    (it) => Keyring.unlock(locked, it),
    (it) => Identity.parse(identity, it),
    (it) => Records.randomized(key, "", it),
    (it) => new Index(key.primary, "", it),
    (it) => tokens.open(token, it),
    (it) => encrypt("", { key: it }),
    (it) => decrypt(sealed, { key: it }),
    (it) => decrypt(sealed, { key, identities: it }),
  ],
  bytes: [
    (it) => Key.fromBytes(it),
    (it) => recordToText(it),
    (it) => records.encrypt(it),
    (it) => records.lookupValues(it),
  ],
  string: [
    (it) => key.promoted(it),
    (it) => key.retired(it),
    (it) => recordFromText(it),
    (it) => tokens.open(it),
    (it) => new Index(key.primary, "").of(it),
  ],
  number: [(it) => tokens.issue("", { ttl: it })],
  "string bytes": [
    (it) => encrypt(it, { key }),
    (it) => decrypt(it, { key }),
    (it) => Key.parse(it),
    (it) => Keyring.parse(it),
    (it) => Keyring.unlock(it, { passphrase: "right" }),
    (it) => Identity.parse(it),
    (it) => Records.deterministic(key, it),
    (it) => new Index(key.primary, it),
    (it) => new Tokens(key, it),
    (it) => tokens.issue(it, { ttl: 1 }),
    ...["decrypt", "reencrypt", "keyId", "needsRotation"].map((name) => (it) => records[name](it)),
  ],
  "undefined string": [
    (it) => encrypt("", { key, passphrase: it, ...CHEAP }),
    (it) => decrypt(sealed, { key, passphrase: it }),
    (it) => Identity.parse(identity, { passphrase: it }),
    (it) => encrypt("", { key, mode: it }),
    (it) => Records.randomized(key, "", { type: it }),
    (it) => new Index(key.primary, "", { type: it }),
  ],
  "undefined string bytes": [
    (it) => encrypt("", { key, context: it }),
    (it) => encrypt("", { key, recipients: it }),
    (it) => decrypt(sealed, { key, context: it }),
    (it) => decrypt(sealed, { key, signers: it }),
  ],
  "undefined boolean": [(it) => encrypt("", { key, pad: it }), (it) => encrypt("", { key, armor: it })],
  "undefined number": [
    (it) => encrypt("", { key, passphraseMemory: it }),
    (it) => decrypt(sealed, { key, maxPassphraseMemory: it }),
    (it) => Records.randomized(key, "", { padTo: it }),
    (it) => tokens.open(token, { maxAge: it }),
  ],
  "undefined object": [(it) => inspect(blob, { request: it })],
  "undefined string bytes number bigint": [
    (it) => records.encrypt(record, it),
    (it) => records.decrypt(record, it),
    (it) => records.reencrypt(record, it),
    (it) => records.lookupValues(record, it),
    (it) => tokens.issue("", { ttl: 1, associatedData: it }),
    (it) => tokens.open(token, { associatedData: it }),
  ],
};

test("a value of the wrong type is a TypeError in every place, and no other is", async () => {
  for (const [kinds, places] of Object.entries(PLACES)) {
    for (const place of places) {
      for (const [kind, value] of Object.entries(VALUES)) {
        const what = `${kind} in ${place}`;
        if (!kinds.split(" ").includes(kind)) {
          assert.notInclude((await fails(() => place(value), TypeError, /./, what)).message, "made-up", what);
          continue;
        }
        const [{ reason }] = await Promise.allSettled([(async () => place(value))()]);
        assert.isTrue(!reason || reason instanceof UsageError || reason instanceof RejectedError, `${what}: ${reason}`);
      }
    }
  }
  for (const source of [undefined, sealed, new Response()]) await fails(inspect(source), TypeError, /Blob or a URL/);
  await fails(() => new Index(key, ""), TypeError, /no Keyring/);
});

test("a misspelt option is named", async () => {
  await fails(encrypt("", { key, recipient: "" }), TypeError, /no option recipient;/);
  await fails(decrypt(sealed, { key, signer: "" }), TypeError, /no option signer;/);
  await fails(() => tokens.open(token, { max_age: 1 }), TypeError, /no option max_age;/);
  await fails(() => key.toLockedText({ key }), TypeError, /no option key;/);
});

test("an unset or empty variable never turns a check off or drops a reader", async () => {
  for (const signers of [undefined, [], "", "# nobody\n"]) await fails(decrypt(sealed, { key, signers }), UsageError);
  for (const recipients of ["", "# nobody\n"]) await fails(encrypt("", { key, recipients }), UsageError);
  for (const options of [{}, { key: undefined }, { key: [] }, { passphrase: "" }]) {
    await fails(encrypt("", options), UsageError);
    await fails(decrypt(sealed, options), UsageError);
  }
  await fails(() => new Keyring([]), UsageError);
});

test("numbers out of range are refused, and not taken modulo 2^32", async () => {
  for (const padTo of [0, -1, 1.5, 65_537, 2 ** 32 + 8])
    await fails(() => Records.randomized(key, "", { padTo }), UsageError);
  for (const ttl of [0, -1, NaN, Infinity]) await fails(() => tokens.issue("", { ttl }), UsageError);
  for (const maxAge of [-1, NaN]) await fails(() => tokens.open(token, { maxAge }), UsageError);
  for (const passphraseMemory of [0, 2 ** 42 + 2 ** 23]) {
    await fails(encrypt("", { passphrase: "right", passphraseMemory }), UsageError);
  }
  await fails(() => records.encrypt(record, 2 ** 53), UsageError);
});

test("a lone surrogate is refused wherever it would be replaced", async () => {
  const text = "a\ud800";
  await fails(encrypt(text, { key }), UsageError, /surrogate/);
  await fails(encrypt("", { key, context: text }), UsageError, /surrogate/);
  await fails(encrypt("", { passphrase: text }), UsageError, /surrogate/);
  await fails(() => records.encrypt(record, text), UsageError, /surrogate/);
  await fails(() => new Index(key.primary, "").of(text), UsageError, /surrogate/);
});

test("views, buffers and text give the same bytes", async () => {
  const padded = utf8("__data__");
  for (const data of ["data", padded.subarray(2, 6), padded.slice(2, 6).buffer]) {
    assert.equal(textOf(await decrypt((await encrypt(data, { key })).buffer, { key })), "data");
  }
  const stream = new Blob([sealed]).stream().pipeThrough(new DecryptionStream({ key: key.primary }));
  sameBytes(await collect(stream), utf8("data"));
});

test("each way not to open has its class", async () => {
  const file = await encrypt("", { passphrase: "right", ...CHEAP });
  await fails(decrypt(file, { passphrase: "wrong" }), WrongPassphraseError);
  await fails(decrypt(file, { passphrase: "right", maxPassphraseMemory: 2 ** 20 }), RejectedError, /above the limit/);
  await fails(decrypt(sealed, { key, context: "other" }), RejectedError, /context/);
  await fails(() => Keyring.parse(locked), UsageError, /locked/);
  await fails(() => Keyring.unlock(key.toText(), { passphrase: "right" }), UsageError);
  await fails(() => Identity.parse(lockedIdentity), UsageError, /passphrase/);
  const other = Key.generate();
  for (const call of [
    () => decrypt(sealed, { key: other }),
    () => Records.deterministic(other, "purpose").decrypt(record),
    () => Records.deterministic(other, "purpose").reencrypt(record),
    () => new Tokens(other, "purpose").open(token),
  ]) {
    assert.equal((await fails(call, UnknownKeyError)).keyId, key.primary.id);
  }
});

test("a secret in the wrong place is in no error", async () => {
  const secrets = [key.primary.toText(), textOf(identity).match(/AGE-SECRET\S+/)[0], "my made-up passphrase"];
  const typed = ["date", "timestamp", "uuid", "decimal"].map((type) => Records.randomized(key, "", { type }));
  const places = [
    ...Object.values(PLACES).flat(),
    ...typed.map((it) => (value) => it.encrypt(value)),
    (it) => encrypt("", { key, [it]: true }),
    (it) => Keyring.parse(it.slice(0, -1)),
    (it) => Identity.parse(it.slice(0, -1)),
  ];
  for (const secret of secrets) {
    for (const place of places) {
      const [{ reason }] = await Promise.allSettled([(async () => place(secret))()]);
      assert.notInclude(
        `${reason?.stack} ${reason?.cause}`.toLowerCase(),
        secret.slice(-14, -2).toLowerCase(),
        String(place),
      );
    }
  }
  const cycle = { "made-up": {} };
  cycle["made-up"].back = cycle;
  const error = await errorOf(() => Records.randomized(key, "", { type: "json" }).encrypt(cycle));
  assert.deepEqual([error.name, error.stack.includes("made-up"), error.cause], ["UsageError", false, undefined]);
});
