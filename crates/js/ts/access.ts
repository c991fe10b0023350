/** Options that say who may open a file and what opens one, and the module's objects for them. */

import * as check from "./arguments.js";
import type { Bytes } from "./arguments.js";
import { UsageError } from "./errors.js";
import * as wasm from "./generated/wasm.js";
import { identityOf, keyringOf } from "./handles.js";
import type { Identity, Key, Keyring } from "./keys.js";
import { Handle } from "./native.js";

type Some<T> = T | readonly T[];

export interface LockOptions {
  passphrase?: string | undefined;
  /** The bytes of memory that each guess at the passphrase takes. The default is 256 MiB. */
  passphraseMemory?: number | undefined;
  /** age or SSH public keys. Each may also be the contents of a file that lists some. */
  recipients?: Some<string | Bytes> | undefined;
}

/** Each key, recipient and the passphrase opens the file alone. At least one is needed. */
export interface EncryptOptions extends LockOptions {
  /** Of a keyring, the primary key. */
  key?: Some<Keyring | Key> | undefined;
  /** Binds the file to this, such as its name. It is not stored, and a reader must give it again. */
  context?: string | Bytes | undefined;
  /** Hides the exact length. */
  pad?: boolean | undefined;
  /** Writes the file as text. */
  armor?: boolean | undefined;
  /** The default is OCH. CIV is slower, and stays safe even if a file key repeats. */
  mode?: "och" | "civ" | undefined;
}

export interface UnlockOptions {
  passphrase?: string | undefined;
  /** The most bytes of memory that a file may ask for to try its passphrase. The default is 1 GiB. */
  maxPassphraseMemory?: number | undefined;
  identities?: Some<Identity> | undefined;
}

export interface DecryptOptions extends UnlockOptions {
  /** Of a keyring, every key. */
  key?: Some<Keyring | Key> | undefined;
  context?: string | Bytes | undefined;
  /** SSH public keys, or the contents of an `allowed_signers` file. A file that none of them signed is refused. */
  signers?: Some<string | Bytes>;
}

/** Who signed a file. */
export interface Signer {
  /** The principals or the comment of its line in `signers`. It never comes from the file. */
  name: string;
  /** As `ssh-keygen -l` prints it. */
  fingerprint: string;
}

export const LOCK = ["passphrase", "passphraseMemory", "recipients"] as const;
export const ENCRYPT = ["key", ...LOCK, "context", "pad", "armor", "mode"] as const;
export const UNLOCK = ["passphrase", "maxPassphraseMemory", "identities"] as const;
export const DECRYPT = ["key", ...UNLOCK, "context", "signers"] as const;

type Given<Names extends readonly string[]> = Partial<Record<Names[number], unknown>>;

/** The library's 2 GiB is more than one allocation can be here, and the module never gives memory back. */
const MAX_PASSPHRASE_MEMORY = 2 ** 30;

/** Makes a builder and sets it up. If that fails, it is freed. */
function build<T extends { free(): void }>(make: () => T, setUp: (builder: T) => void): Handle<T> {
  const handle = Handle.once(make);
  try {
    handle.use(setUp);
  } catch (error) {
    handle.free();
    throw error;
  }
  return handle;
}

function shared(given: Given<["key", "passphrase", "context"]>) {
  return {
    keyrings: check.each(given.key).map((it) => keyringOf("key", it)),
    passphrase: check.optional("passphrase", given.passphrase, check.text),
    context: check.optional("context", given.context, check.data) ?? new Uint8Array(),
  };
}

/** @internal */
export function encryptor(given: Given<typeof ENCRYPT>): Handle<wasm.Encryptor> {
  const { keyrings, passphrase, context } = shared(given);
  const recipients = check.each(given.recipients).map((it) => check.data("recipients", it));
  const memory = check.optional("passphraseMemory", given.passphraseMemory, check.count);
  const pad = check.optional("pad", given.pad, check.flag) ?? false;
  const armor = check.optional("armor", given.armor, check.flag) ?? false;
  const mode = check.optional("mode", given.mode, check.string);
  return build(
    () => new wasm.Encryptor(context, pad, armor),
    (it) => {
      for (const keyring of keyrings) it.keyring(keyring.object);
      for (const list of recipients) it.recipients(list);
      if (passphrase !== undefined) it.passphrase(passphrase);
      if (memory !== undefined) it.passphrase_memory(BigInt(memory));
      if (mode !== undefined) it.mode(mode);
    },
  );
}

/** @internal */
export function decryptor(given: Given<typeof DECRYPT>): Handle<wasm.Decryptor> {
  const { keyrings, passphrase, context } = shared(given);
  const identities = check.each(given.identities).map((it) => identityOf("identities", it));
  const signers = check.each(given.signers).map((it) => check.data("signers", it));
  const memory = check.optional("maxPassphraseMemory", given.maxPassphraseMemory, check.count);
  if (keyrings.length + identities.length === 0 && passphrase === undefined) {
    throw new UsageError("no key, passphrase or identity was given");
  }
  // A variable that is not set must not turn the check off.
  if ("signers" in given && signers.length === 0) {
    throw new UsageError("signers names nobody; leave it out to take files from anyone");
  }
  return build(
    () => new wasm.Decryptor(context),
    (it) => {
      for (const keyring of keyrings) it.keyring(keyring.object);
      for (const identity of identities) it.identity(identity.object);
      for (const list of signers) it.signers(list);
      if (passphrase !== undefined) it.passphrase(passphrase);
      it.max_passphrase_memory(BigInt(memory ?? MAX_PASSPHRASE_MEMORY));
    },
  );
}

export function signerOf([name, fingerprint]: string[]): Signer | undefined {
  return name === undefined || fingerprint === undefined ? undefined : { name, fingerprint };
}
