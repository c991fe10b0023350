// Runs the tests in ../everywhere and ../browser in Chromium, each file in a page of its own.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { after, test } from "node:test";

import { launchChromium } from "../support/chromium.js";
import { startServer } from "../support/server.js";

const browser = await launchChromium();
after(() => browser.close());
const origin = await startServer();

for (const folder of ["everywhere", "browser"]) {
  const files = readdirSync(new URL(`../${folder}`, import.meta.url));
  assert.notEqual(files.length, 0);
  for (const file of files) {
    test(`Chromium: ${file}`, { timeout: 300_000 }, async (t) => {
      const page = await browser.newPage();
      t.after(() => page.close());
      const uncaught = [];
      page.on("pageerror", (error) => uncaught.push(error));
      await page.goto(origin);
      const names = await page.evaluate(async (path) => {
        await import(path);
        return (await import("node:test")).tests.map((it) => it.name);
      }, `/crates/js/tests/${folder}/${file}`);
      assert.notEqual(names.length, 0, "the file has no tests");
      for (const [index, name] of names.entries()) {
        await t.test(name, () => page.evaluate(async (at) => (await import("node:test")).tests[at].run(), index));
      }
      await page.evaluate(() => new Promise((resolve) => setTimeout(resolve)));
      assert.deepEqual(uncaught, []);
    });
  }
}
