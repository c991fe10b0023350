/** Files that fit in memory. */

import type { DecryptOptions, EncryptOptions } from "./access.js";
import * as check from "./arguments.js";
import type { Bytes } from "./arguments.js";
import { join } from "./buffers.js";
import { Coder, type Output } from "./coder.js";

/** It has read all of `input` when it returns, so the caller may change that at once. */
function through(name: string, input: unknown, start: () => Coder): Promise<Output> {
  return new Promise((resolve) => {
    const bytes = typeof input === "string" ? check.data(name, input) : check.view(name, input);
    const coder = start();
    try {
      resolve(join([...coder.push(bytes), ...coder.finish()]));
    } finally {
      coder.free();
    }
  });
}

/** Makes a file of these bytes, or of this text as UTF-8. */
export function encrypt(data: Bytes | string, options: EncryptOptions): Promise<Output> {
  return through("the data", data, () => Coder.sealing(options));
}

/** The data of a file that is whole and authentic. An armored one may be given as a string. */
export function decrypt(file: Bytes | string, options: DecryptOptions): Promise<Output> {
  return through("the file", file, () => Coder.opening(options));
}
