/** The entry point that loads nothing by itself. */

import { IoError } from "./errors.js";
import { initSync } from "./generated/wasm.js";
import { markLoaded } from "./native.js";

type Code = WebAssembly.Module | BufferSource | Response;

/** Loads `sealwright/sealwright.wasm`, given as bytes, as a response or compiled. Await this before any other call. */
export async function init(code: Code | Promise<Code>): Promise<void> {
  try {
    let given = await code;
    if (given instanceof Response) {
      if (!given.ok) throw new Error(`the server answered with status ${given.status}`);
      given = await given.arrayBuffer();
    }
    initSync({ module: given instanceof WebAssembly.Module ? given : await WebAssembly.compile(given) });
  } catch (cause) {
    throw new IoError("sealwright.wasm could not be loaded; it needs WebAssembly with SIMD, and leave to run", {
      cause,
    });
  }
  markLoaded();
}

export * from "./index.js";
