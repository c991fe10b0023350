// The installed npm package behind three of the command's lines, so that `try` treats all parts alike.

import { readFile, writeFile } from "node:fs/promises";
import process from "node:process";

async function main(verb, ...rest) {
  const { Keyring, RejectedError, decrypt, encrypt } = await import("sealwright");
  if (verb === "keygen") {
    await writeFile(rest[1], Keyring.generate().toText());
    return 0;
  }
  const [, keyPath, , target, source] = rest;
  const key = Keyring.parse(await readFile(keyPath, "utf8"));
  try {
    await writeFile(target, await { encrypt, decrypt }[verb](await readFile(source), { key }));
  } catch (error) {
    if (error instanceof RejectedError) return 1;
    throw error;
  }
  return 0;
}

// Node's own code for an exception is 1, which would pass for a rejection.
process.exitCode = await main(...process.argv.slice(2)).catch((error) => {
  console.error(error);
  return 70;
});
