/** Telling from a file's start whether it is encrypted, and what opens it. */

import { RejectedError, inspect, type Summary } from "sealwright/manual";
import { read } from "./blobs.js";
import type { Finding, Way } from "./messages.js";
import { sentence } from "./text.js";

const MAGIC = [0x89, 0x53, 0x57, 0x52, 0x0d, 0x0a, 0x1a, 0x0a];
/** The package's words for a file that shows no sign of encryption. Any other refusal is passed on to the user. */
const PLAIN = /^not a Sealwright file: it (does not start with|is blank|is text, but|is a keyring)/;
const START = 64 * 1024;

const doubtful = (cause: string): Finding => ({ kind: "doubtful", cause });

function ofHeader({ format, slots }: Summary): Finding {
  if (format === "age") return doubtful("This is an age file. Open it with age or the sealwright command.");
  const keyIds = slots.flatMap((slot) => (slot.type === "key" ? [slot.id] : []));
  const takesIdentity = slots.some((slot) => slot.type === "age");
  const ways: Way[] = [];
  if (slots.some((slot) => slot.type === "passphrase")) ways.push("passphrase");
  if (keyIds.length > 0 || takesIdentity) ways.push("keys");
  if (ways.length > 0) return { kind: "encrypted", ways, keyIds, takesIdentity };
  return doubtful("This file is encrypted with a key service, or another kind of key that this page cannot use.");
}

/** Looks for signs of damage that the package does not. */
async function ofOther(file: File): Promise<Finding> {
  const start = await read(file.slice(0, START));
  // Without its zero bytes, UTF-16 reads as ASCII.
  const text = new TextDecoder().decode(start.filter((byte) => byte !== 0));
  if (/-----BEGIN SEALWRIGHT FILE-----[\s>]*iVNXUg/.test(text)) {
    return doubtful("An encrypted file is inside other text. Keep only the lines from its BEGIN line to its END line.");
  }
  // PNG and its kin share five of the eight.
  const isNearly = MAGIC.filter((byte, at) => start[at] === byte).length > 5;
  if (isNearly || /\.(swr|age)$/i.test(file.name)) {
    return doubtful("This seems to be an encrypted file whose start is damaged. Ask the sender for another copy.");
  }
  return { kind: "plain" };
}

export async function recognise(file: File): Promise<Finding> {
  if (file.size === 0) {
    // A file that cannot be read has this size too.
    await read(file);
    return doubtful("This file is empty. If it should not be, download it again.");
  }
  try {
    return ofHeader(await inspect(file));
  } catch (error) {
    if (!(error instanceof RejectedError)) throw error;
    return PLAIN.test(error.message) ? ofOther(file) : doubtful(sentence(error.message));
  }
}
