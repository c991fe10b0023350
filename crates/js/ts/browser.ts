/** The entry point for browsers and bundlers, which know this way to name a file. */

import { init } from "./manual.js";

await init(fetch(new URL("./sealwright.wasm", import.meta.url)));

export * from "./index.js";
