/** Reading the key files that the user chose, whatever their kind. */

import { Identity, Keyring, SealwrightError, UsageError, WrongPassphraseError, inspect } from "sealwright/manual";
import { read } from "./blobs.js";
import { Problem } from "./messages.js";

const MAX_SIZE = 2 ** 20;

const locked = () => new Problem("The key file is locked. Enter its passphrase.", "key-passphrase");
const unusable = (cause: string) => new Problem(`The key file cannot be used: ${cause}.`, "keys");

async function contents(file: File): Promise<Uint8Array> {
  if (file.size > MAX_SIZE) throw unusable("it is too large to be one");
  return read(file).catch(() => {
    throw unusable("it was moved or changed, so choose it again");
  });
}

function parse(bytes: Uint8Array, passphrase: string | undefined): Keyring | Identity | "locked keyring" {
  try {
    return Keyring.parse(bytes);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    if (error.code === "locked") return "locked keyring";
    // Where it is meant as an identity, that parser names the cause better.
    if (!/age identity|SSH key|age file|public key/.test(error.message)) throw error;
  }
  return Identity.parse(bytes, { passphrase });
}

async function unlock(file: File, passphrase: string | undefined, identities: Identity[]): Promise<Keyring> {
  const { slots } = await inspect(file);
  if (passphrase === undefined && identities.length === 0) {
    if (slots.some((slot) => slot.type === "passphrase")) throw locked();
    throw unusable("it is locked with another key. If that is an age or SSH key, choose both files together");
  }
  return Keyring.unlock(await contents(file), { passphrase, identities });
}

export async function loadKeys(files: File[], typed: string): Promise<{ key: Keyring[]; identities: Identity[] }> {
  const passphrase = typed || undefined;
  const key: Keyring[] = [];
  const identities: Identity[] = [];
  const lockedKeyrings: File[] = [];
  try {
    for (const file of files) {
      const parsed = parse(await contents(file), passphrase);
      if (parsed instanceof Keyring) key.push(parsed);
      else if (parsed instanceof Identity) identities.push(parsed);
      else lockedKeyrings.push(file);
    }
    for (const file of lockedKeyrings) key.push(await unlock(file, passphrase, identities));
  } catch (error) {
    if (!(error instanceof SealwrightError)) throw error;
    if (error.code === "locked") throw locked();
    if (error instanceof WrongPassphraseError) {
      throw new Problem("Wrong passphrase for the key file.", "key-passphrase");
    }
    throw unusable(error.message);
  }
  return { key, identities };
}
