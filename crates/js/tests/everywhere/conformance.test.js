// Every vector, with the library built as the package's module is.

import { test } from "node:test";

import { assert } from "chai";

import { initSync, run } from "../generated/conformance.js";
import { load, loadText } from "../support/helpers.js";

initSync({ module: await WebAssembly.compile(await load("crates/js/tests/generated/conformance_bg.wasm")) });
const names = (await loadText("crates/js/tests/generated/vectors.txt")).trim().split("\n");

for (const name of names) {
  test(name, async () => {
    const json = await loadText(name);
    assert.equal(run(name, json), JSON.parse(json).tests.length);
  });
}

test("a wrong vector fails", async () => {
  assert.isAtLeast(names.length, 19);
  const file = JSON.parse(await loadText("vectors/keyrings.json"));
  file.tests.find((it) => it.ids).ids[0] = "00000000";
  assert.throws(() => run("changed", JSON.stringify(file)), /changed #\d+/);
});
