// Files and keyrings go both ways between JavaScript and the command.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import {
  DecryptionStream,
  Identity,
  Keyring,
  RejectedError,
  UsageError,
  WrongPassphraseError,
  decrypt,
  encrypt,
  openFile,
} from "sealwright";

import { CHEAP, PIECE, collect, fails, pattern, sameBytes, split } from "../support/helpers.js";
import { ROOT, command, folder, read, run, write } from "../support/programs.js";

cpSync(join(ROOT, "tools/compat/0.1.0/samples/keys"), folder, { recursive: true });
const data = pattern(2 * PIECE + 7);
const key = Keyring.parse(read("rotated.keys"));
const passphrase = "made-up café";
// The same letters, composed another way.
write("passphrase", `${passphrase.normalize("NFD")}\n`);
const CHEAPLY = "--passphrase-memory 8M";

test("files under a key, in every layout", async () => {
  for (const [options, flags] of [
    [{}, "--permutation sparkle"],
    [{ mode: "civ", pad: true }, "--mode civ --pad"],
    [{ armor: true, pad: true }, "--armor --pad"],
  ]) {
    const ours = await encrypt(data, { key, context: "März", ...options });
    const theirs = command(`encrypt -k rotated.keys --context März ${flags}`, data);
    sameBytes(command("decrypt -k rotated.keys --context März", ours), data);
    sameBytes(await decrypt(theirs, { key, context: "März" }), data);
    const layouts = [ours, theirs].map((file) => {
      write("file", file);
      const { mode, padded, armored } = JSON.parse(command("inspect --json file"));
      return { mode, padded, armored, length: file.length };
    });
    assert.deepEqual(layouts[0], layouts[1]);
    assert.equal(layouts[0].mode, options.mode ?? "och");
  }
});

test("files under a passphrase, at its default cost too", async () => {
  sameBytes(command("decrypt --passphrase-file passphrase", await encrypt(data, { passphrase })), data);
  sameBytes(await decrypt(command(`encrypt --passphrase-file passphrase ${CHEAPLY}`, data), { passphrase }), data);
});

for (const name of ["x25519", "post-quantum", "ssh-ed25519", "ssh-rsa"]) {
  test(`files for the recipient ${name}`, async () => {
    sameBytes(command(`decrypt -i ${name}`, await encrypt(data, { recipients: read(`${name}.pub`) })), data);
    const identities = Identity.parse(read(name));
    sameBytes(await decrypt(command(`encrypt -R ${name}.pub`, data), { identities }), data);
  });
}

test("identities that ssh-keygen and age's format have locked", async () => {
  run("ssh-keygen", ["-q", "-t", "ed25519", "-a", "2", "-N", passphrase, "-f", "locked-ssh"]);
  write("exact", passphrase);
  write("locked-age", command("encrypt --format age --armor --passphrase-file exact x25519"));
  for (const [name, recipient] of [
    ["locked-ssh", "locked-ssh.pub"],
    ["locked-age", "x25519.pub"],
  ]) {
    const identities = Identity.parse(read(name), { passphrase });
    sameBytes(await decrypt(command(`encrypt -R ${recipient}`, data), { identities }), data);
    await fails(() => Identity.parse(read(name)), UsageError, /passphrase/);
  }
  await fails(() => Identity.parse(read("locked-ssh"), { passphrase: "wrong" }), WrongPassphraseError, /passphrase/);
});

test("signed files name their signer, however small they are", async () => {
  const signers = ["ssh-rsa.pub", "ssh-ed25519.pub"].map(read);
  for (const name of ["ssh-ed25519", "ssh-rsa"]) {
    const [, fingerprint] = String(run("ssh-keygen", ["-l", "-f", `${name}.pub`])).split(" ");
    for (const [length, flag] of [
      [0, "--armor"],
      [1, "--armor"],
      [0, "--pad"],
      [data.length, "--pad"],
    ]) {
      const file = command(`encrypt -k rotated.keys --sign ${name} ${flag}`, data.subarray(0, length));
      const stream = new DecryptionStream({ key, signers });
      sameBytes(await collect(split(file).pipeThrough(stream)), data.subarray(0, length));
      assert.equal(stream.signer.fingerprint, fingerprint);
      if (flag === "--armor") continue;
      const opened = await openFile(new Blob([file]), { key, signers });
      assert.deepEqual(opened.signer, stream.signer);
      sameBytes(await opened.read(PIECE - 1), data.subarray(PIECE - 1, length));
    }
  }
  const file = command("encrypt -k rotated.keys --sign ssh-ed25519", data);
  const dated = (time) => ({ key, signers: `ada valid-before="${time}" ${read("ssh-ed25519.pub")}` });
  await fails(decrypt(file, { key, signers: signers[0] }), RejectedError, /signed by/);
  await fails(decrypt(file, dated("20200101Z")), RejectedError, /signed by/);
  await fails(decrypt(file, dated("29990101")), UsageError, /end in Z/);
  await fails(decrypt(await encrypt(data, { key }), { key, signers }), RejectedError, /not signed/);
});

test("keyrings, plain and locked", async () => {
  const ours = Keyring.generate().rotated();
  const file = await encrypt(data, { key: ours.keys[1] });
  write("plain.keys", ours.toText());
  write("locked.keys", ours.toLockedText({ passphrase, recipients: read("x25519.pub"), ...CHEAP }));
  for (const flags of [
    "plain.keys",
    "locked.keys --unlock-identity x25519",
    "locked.keys --unlock-passphrase-file passphrase",
  ]) {
    sameBytes(command(`decrypt -k ${flags}`, file), data);
  }
  command(`keygen -o theirs.keys --to-passphrase-file passphrase ${CHEAPLY}`);
  const theirs = command("encrypt -k theirs.keys --unlock-passphrase-file passphrase", data);
  sameBytes(await decrypt(theirs, { key: Keyring.unlock(read("theirs.keys"), { passphrase }) }), data);
});
