/** The entry point that loads nothing by itself. */

import { isBytes, typeOf, wrongType } from "./arguments.js";
import { IoError } from "./errors.js";
import { initSync } from "./generated/wasm.js";
import { markLoaded } from "./native.js";

async function loading<T>(step: () => Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (cause) {
    throw new IoError("sealwright.wasm could not be loaded; it needs WebAssembly with SIMD, and leave to run", {
      cause,
    });
  }
}

async function compile(code: unknown): Promise<WebAssembly.Module> {
  if (typeOf(code) !== "Response") {
    return isBytes(code) ? WebAssembly.compile(code as BufferSource) : (code as WebAssembly.Module);
  }
  const response = code as Response;
  if (!response.ok) throw new Error(`the server answered with status ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

/**
 * Loads `sealwright/sealwright.wasm`, given as bytes, a `Response` or a `WebAssembly.Module`, or as a promise of one.
 * Await this before any other call.
 */
export async function init(code: object): Promise<void> {
  const given = await loading(() => Promise.resolve(code));
  if (!isBytes(given) && !["Response", "WebAssembly.Module"].includes(typeOf(given))) {
    throw wrongType("the code", "bytes, a Response or a WebAssembly.Module", given);
  }
  await loading(async () => initSync({ module: await compile(given) }));
  markLoaded();
}

export * from "./index.js";
