// Runs a file of vectors through the package.

import { assert } from "chai";
import { Key } from "sealwright";

import { concat, errorOf, fromHex, loadTests, utf8 } from "./helpers.js";

export const keyOf = (vector) => Key.fromBytes(fromHex(vector.key));

export function contentsOf({ contents, contents_hex, fill_to = 0 }) {
  const bytes = contents === undefined ? fromHex(contents_hex) : utf8(contents);
  return concat([bytes, utf8("#".repeat(Math.max(0, fill_to - bytes.length)))]);
}

/** Gives a valid vector's result to `check`. An invalid one must throw one of the errors that `names` lists. */
export async function judge(vector, work, check, names) {
  if (vector.result === "valid") return check(await work());
  const error = await errorOf(work);
  assert.include(names, error.name, error.message);
}

/** `run` returns why it leaves a vector out, if it does. `counts` has how many were run, and left out for each cause. */
export async function eachVector(path, counts, run) {
  const seen = {};
  for (const [index, vector] of (await loadTests(path)).entries()) {
    try {
      const outcome = (await run(vector)) ?? "run";
      seen[outcome] = (seen[outcome] ?? 0) + 1;
    } catch (cause) {
      throw new Error(`#${index}, ${vector.case}: ${cause}`, { cause });
    }
  }
  assert.deepEqual(seen, counts, JSON.stringify(seen));
}
