/** The entry point for Node.js. It awaits nothing, so `require` can load it too. */

import { readFileSync } from "node:fs";

import { initSync } from "./generated/wasm.js";
import { markLoaded } from "./native.js";

initSync({ module: readFileSync(new URL("sealwright.wasm", import.meta.url)) });
markLoaded();

export * from "./index.js";
