// The tarball, installed outside the checkout: its entry points, its types, and the examples of the manual.

import assert from "node:assert/strict";
import { cpSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { build } from "esbuild";

import { PACKAGE, ROOT, folder, read, run, write } from "../support/programs.js";

assert(process.env.SEALWRIGHT_TARBALL, "SEALWRIGHT_TARBALL is not set; crates/js/test sets it");
write("package.json", JSON.stringify({ type: "module" }));
run("npm", ["install", "--offline", "--no-audit", "--no-fund", process.env.SEALWRIGHT_TARBALL]);

function runModule(source, name = "main.js") {
  write(name, source);
  return String(run(process.execPath, [name]));
}

const ASSERT = 'import assert from "node:assert/strict";\n';

/** Runs the examples of a page as one module, and returns how many there are and what they print. */
function runExamples(path) {
  const blocks = [...readFileSync(join(ROOT, path), "utf8").matchAll(/^```js\n(.*?)^```/gms)].map((it) => it[1]);
  return [blocks.length, runModule(ASSERT + blocks.join(""))];
}

test("the examples of the manual and the READMEs", () => {
  assert(runExamples("docs/javascript.md")[0] >= 7);
  assert.equal(String(read("note.txt")), "buy milk");
  assert.deepEqual(runExamples("crates/js/README.md"), [1, "buy milk\nuser 7\n"]);
  runExamples("README.md");
});

test("it holds its code, its licences and nothing else, and needs no other package", () => {
  assert.deepEqual(readdirSync(join(folder, "node_modules")).sort(), [".package-lock.json", "sealwright"]);
  const installed = readdirSync(join(folder, "node_modules/sealwright")).sort();
  assert.deepEqual(installed, ["LICENSE-APACHE", "LICENSE-MIT", "README.md", "dist", "package.json"]);
  assert.equal(read("node_modules/sealwright/dist/sealwright.wasm").includes(ROOT), false);
});

test("`require` loads it", { skip: !process.features.require_module }, () => {
  assert.equal(runModule('console.log(require("sealwright").Keyring.generate().keys.length)', "main.cjs"), "1\n");
});

test("the manual entry point waits for init, which may fail and be called again", () => {
  for (const code of ["bytes", "Promise.resolve(new Response(bytes))", "WebAssembly.compile(bytes)"]) {
    const source = `${ASSERT}
      import { readFileSync } from "node:fs";
      import { IoError, Key, UsageError, init } from "sealwright/manual";
      const bytes = readFileSync(new URL(import.meta.resolve("sealwright/sealwright.wasm")));
      assert.throws(() => Key.generate(), UsageError);
      for (const it of [undefined, "sealwright.wasm", new URL(import.meta.url)]) await assert.rejects(init(it), TypeError);
      for (const it of [bytes.subarray(0, 99), new Response("", { status: 404 })]) await assert.rejects(init(it), IoError);
      await assert.rejects(init(Promise.reject(new Error("offline"))), IoError);
      await init(${code});
      const key = Key.generate();
      await init(bytes);
      console.log(Key.parse(key.toText()).id === key.id);`;
    assert.equal(runModule(source), "true\n");
  }
});

for (const [name, options] of Object.entries({
  "a browser's": { lib: ["es2022", "dom"], types: [], module: "preserve" },
  "only Node's": {
    lib: ["es2022"],
    types: ["node"],
    module: "nodenext",
    typeRoots: [join(PACKAGE, "node_modules/@types")],
  },
})) {
  test(`a program type-checks with ${name} types`, () => {
    cpSync(join(PACKAGE, "tests/consumer/types.ts"), join(folder, "types.ts"));
    const compilerOptions = {
      ...options,
      target: "es2022",
      strict: true,
      exactOptionalPropertyTypes: true,
      noEmit: true,
      skipDefaultLibCheck: true,
    };
    write("tsconfig.json", JSON.stringify({ compilerOptions, files: ["types.ts"] }));
    run(join(PACKAGE, "node_modules/.bin/tsc"), []);
  });
}

test("a bundle for browsers holds nothing of Node's, and fetches the module beside it", async () => {
  write("page.js", 'import { Keyring } from "sealwright"; console.log(Keyring.generate().keys.length);');
  const options = { bundle: true, minify: true, format: "esm", platform: "browser", outfile: "bundle.js" };
  assert.deepEqual((await build({ ...options, absWorkingDir: folder, entryPoints: ["page.js"] })).warnings, []);
  cpSync(join(folder, "node_modules/sealwright/dist/sealwright.wasm"), join(folder, "sealwright.wasm"));
  const source = `
    import { readFileSync } from "node:fs";
    globalThis.fetch = async (url) => new Response(readFileSync(url));
    await import("./bundle.js");`;
  assert.equal(runModule(source), "1\n");
});
