/** Puts the page, its style, its scripts and the WebAssembly module in one file. */

import { createHash } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const path = (name) => fileURLToPath(new URL(name, import.meta.url));
const hash = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

/** Nothing is minified, so that whoever gets the page can read it. */
async function bundle(name, define = {}) {
  const { outputFiles } = await build({
    absWorkingDir: path("."),
    entryPoints: [name],
    bundle: true,
    write: false,
    target: "es2022",
    loader: { ".wasm": "base64" },
    define,
  });
  const { text } = outputFiles[0];
  if (/<!--|<\/(script|style)/i.test(text)) throw new Error(`${name} holds text that would end its element early`);
  return text;
}

const worker = await bundle("src/worker.ts");
const script = await bundle("src/page.ts", { WORKER_SOURCE: JSON.stringify(worker) });
const style = await bundle("src/page.css");
const policy = [
  "default-src 'none'",
  `script-src ${hash(script)} 'wasm-unsafe-eval'`,
  `style-src ${hash(style)}`,
  // Such a worker inherits this policy.
  "worker-src blob:",
  "form-action 'none'",
  "base-uri 'none'",
].join("; ");

const parts = {
  policy: `<meta http-equiv="Content-Security-Policy" content="${policy}" />`,
  style: `<style>${style}</style>`,
  script: `<script>${script}</script>`,
};
const template = await readFile(path("src/page.html"), "utf8");
await mkdir(path("dist"), { recursive: true });
await writeFile(
  path("dist/sealwright.html"),
  template.replace(/<!-- (policy|style|script) -->/g, (_, name) => parts[name]),
);
