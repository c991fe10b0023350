// Files, records, indexes, tokens and keyrings go both ways between JavaScript and Python.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Identity, Index, Keyring, Records, Tokens, UsageError, decrypt, encrypt, recordToText } from "sealwright";

import { CHEAP, PIECE, fails, pattern, sameBytes, textOf, toHex } from "../support/helpers.js";
import { ROOT, folder, python, read, write } from "../support/programs.js";

cpSync(join(ROOT, "tools/compat/0.1.0/samples/keys"), folder, { recursive: true });
const key = Keyring.generate().rotated();
write("app.keys", key.toText());
const passphrase = "made-up café";

const PRELUDE = `
import json, sys
from datetime import *
from decimal import Decimal
from pathlib import Path
from uuid import UUID
import sealwright
from sealwright import *
key, given, passphrase = Keyring.load("app.keys"), json.load(sys.stdin), "${passphrase}"
`;
/** Runs a script that has `given`, and returns its `result`. */
const inPython = (script, given = null) =>
  JSON.parse(python(`${PRELUDE}${script}\nprint(json.dumps(result))`, JSON.stringify(given)));

const UUID = "01234567-89ab-cdef-0123-456789abcdef";
const SCALARS = [
  ["bytes", pattern(2), String.raw`b"\0\1"`],
  ["text", "größe 😀", '"größe 😀"'],
  ["bool", true, "True"],
  ["int", -(2n ** 63n), "-2**63"],
  ["float", 0.1, "0.1"],
  ["decimal", "-12.5", 'Decimal("-12.50")'],
  ["date", "0001-01-01", "date.min"],
  ["timestamp", "1969-12-31T23:00:00.000001Z", "datetime(1970, 1, 1, 0, 0, 0, 1, timezone(timedelta(hours=1)))"],
  ["local_timestamp", "9999-12-31T23:59:59.999999", "datetime.max"],
  ["uuid", UUID, `UUID("${UUID}")`],
  ["json", { é: [1, 2.5, null, "😀"] }, '{"é": [1, 2.5, None, "😀"]}'],
];
const VALUES = [
  ...SCALARS,
  ...SCALARS.map(([type, ours, theirs]) => [`list[${type}]`, [ours, null], `[${theirs}, None]`]),
];

test("records of every type, and their indexes", () => {
  const padded = (type) => Records.randomized(key, "t.c", { type, padTo: 16 });
  const given = VALUES.map(([type, value, source]) => [type, source, recordToText(padded(type).encrypt(value, 7))]);
  const made = inPython(
    `
result = []
for type, source, record in given:
    value, records = eval(source), Records.randomized(key, "t.c", type, 16)
    assert records.decrypt(record, 7) == value, type
    result.append([record_to_text(records.encrypt(value, UUID("${UUID}")))])
    if "json" not in type:
        result[-1] += [Records.deterministic(key, "t.c", type).encrypt(value).hex(), Index(key.primary, "t.c", type).of(value).hex()]
`,
    given,
  );
  for (const [at, [type, value]] of VALUES.entries()) {
    const [record, ...fixed] = made[at];
    assert.deepEqual(padded(type).decrypt(record, UUID), value);
    if (type.includes("json")) continue;
    const ours = [
      Records.deterministic(key, "t.c", { type }).encrypt(value),
      new Index(key.primary, "t.c", { type }).of(value),
    ];
    assert.deepEqual(ours.map(toHex), fixed, type);
  }
});

test("Python's JSON with an integer that a number would change is refused", async () => {
  const record = inPython('result = record_to_text(Records.randomized(key, "t.c", "json").encrypt({"id": 2**53 + 1}))');
  await fails(() => Records.randomized(key, "t.c", { type: "json" }).decrypt(record), UsageError, /cannot hold/);
});

test("tokens", () => {
  const tokens = new Tokens(key, "reset");
  const script = `
tokens = Tokens(key, "reset")
result = tokens.issue(tokens.open(given, 7, max_age=3600) + b"!", 3600, "hash")`;
  const token = inPython(script, tokens.issue("é", { ttl: 3600, associatedData: 7 }));
  assert.equal(textOf(tokens.open(token, { associatedData: "hash", maxAge: 3600 })), "é!");
});

test("files under a key, a passphrase and each kind of recipient", async () => {
  const [data, names] = [pattern(PIECE + 1), ["x25519", "post-quantum", "ssh-ed25519", "ssh-rsa"]];
  const recipients = names.map((name) => read(`${name}.pub`));
  write("ours", await encrypt(data, { key, passphrase, recipients, context: "März", pad: true, ...CHEAP }));
  const script = `
opened = set()
for options in [{"key": key}, {"passphrase": passphrase}, *({"identities": [Identity.load(it)]} for it in given)]:
    with sealwright.open("ours", context="März", **options) as file:
        opened.add(file.read())
[data] = opened
recipients = [Path(it + ".pub").read_text().strip() for it in given]
with sealwright.open("theirs", "wb", key, passphrase=passphrase, passphrase_cost=PassphraseCost(64, 2, 3), recipients=recipients) as file:
    result = file.write(data)`;
  assert.equal(inPython(script, names), data.length);
  const identities = names.map((name) => ({ identities: Identity.parse(read(name)) }));
  for (const options of [{ key }, { passphrase }, ...identities])
    sameBytes(await decrypt(read("theirs"), options), data);
});

test("locked keyrings", () => {
  const script = `
keyring = Keyring.parse(given, passphrase=passphrase).added()
result = keyring.to_locked_text(recipients=[Path("post-quantum.pub").read_text().strip()])`;
  const locked = inPython(script, key.toLockedText({ passphrase, ...CHEAP }));
  const keyring = Keyring.unlock(locked, { identities: Identity.parse(read("post-quantum")) });
  assert.equal(keyring.retired(keyring.keys[2].id).toText(), key.toText());
});
