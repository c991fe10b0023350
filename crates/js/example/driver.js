/** Drives the built page in Chromium, for its tests. */

import assert from "node:assert/strict";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PATIENCE, launchChromium } from "../tests/support/chromium.js";

export const PAGE = new URL("dist/sealwright.html", import.meta.url).href;

/** Runs in the page. It notes the bar's values and the object URLs, and puts `prelude` before each worker's code. */
function instrument() {
  const { createObjectURL, revokeObjectURL } = URL;
  const blobs = new Map();
  Object.assign(window, { blobs, values: [], prelude: "" });
  URL.createObjectURL = (blob) => {
    const url = createObjectURL(blob);
    blobs.set(url, blob);
    return url;
  };
  URL.revokeObjectURL = (url) => {
    blobs.delete(url);
    revokeObjectURL(url);
  };
  window.Worker = class extends Worker {
    constructor(url) {
      super(window.prelude ? createObjectURL(new Blob([window.prelude, blobs.get(url)])) : url);
    }
  };
  new MutationObserver(() => window.values.push(document.getElementById("bar").position)).observe(document, {
    subtree: true,
    attributeFilter: ["value"],
  });
}

export class Driver {
  /** The page's requests for anything but itself, its uncaught errors, and what its policy refused. */
  surprises = [];

  static async launch() {
    const driver = new Driver();
    driver.folder = await mkdtemp(join(tmpdir(), "sealwright-page-"));
    driver.browser = await launchChromium();
    driver.page = await driver.open();
    driver.session = await driver.page.context().newCDPSession(driver.page);
    return driver;
  }

  async open(options = {}, script = instrument) {
    const page = await this.browser.newPage(options);
    page.setDefaultTimeout(PATIENCE);
    page.on("pageerror", (error) => this.surprises.push(error.message));
    page.on("console", (message) => this.surprises.push(message.text()));
    page.on("request", (request) => {
      if (request.url() !== PAGE && !request.url().startsWith("blob:")) this.surprises.push(request.url());
    });
    // Playwright starts to catch file choosers some time after their first listener, which a key press could overtake.
    page.on("filechooser", () => undefined);
    await page.addInitScript(script);
    await page.goto(PAGE);
    return page;
  }

  async close() {
    await this.browser.close();
    await rm(this.folder, { recursive: true });
  }

  /** Writes a file, or with no contents makes a folder. */
  async make(name, contents) {
    const path = join(this.folder, name);
    await (contents === undefined ? mkdir(path) : writeFile(path, contents));
    return path;
  }

  /** Runs `prelude` at the start of every later worker. */
  inWorkers(prelude) {
    return this.page.evaluate((code) => (window.prelude = code), prelude ? `(${prelude})();` : "");
  }

  /** The worker with a prelude that `begin` starts. An earlier one may be announced late. */
  async nextWorker(begin) {
    const usual = await this.page.evaluate(() => [...window.blobs.keys()]);
    const started = this.page.waitForEvent("worker", (worker) => !usual.includes(worker.url()));
    await begin();
    return started;
  }

  /** Waits until the page waits for the user, and returns its step. */
  async settled() {
    await this.page.waitForSelector("body:not([data-step=reading], [data-step=working])");
    return this.step();
  }

  step() {
    return this.page.getAttribute("body", "data-step");
  }

  async choose(path) {
    await this.page.setInputFiles("#file", path);
    return this.settled();
  }

  /** Drops files through the browser's own input, as a file manager does. The default place is outside the target. */
  async drop(files, { x, y } = { x: 5, y: 5 }) {
    const data = { items: [], files, dragOperationsMask: 1 };
    await this.page.evaluate(() => {
      window.dropped = new Promise((resolve) => addEventListener("drop", () => resolve(), { once: true }));
    });
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      await this.session.send("Input.dispatchDragEvent", { type, x, y, data });
    }
    await this.page.evaluate(() => window.dropped);
  }

  /** Fills in the form by the ids of its fields, and submits it. */
  async start({ way, keys, ...texts }) {
    if (way) await this.page.check(`#by-${way}`);
    if (keys) await this.page.setInputFiles("#keys", keys);
    if (texts.context && !(await this.page.isVisible("#context"))) await this.page.click("summary");
    for (const [id, text] of Object.entries(texts)) await this.page.fill(`#${id}`, text);
    await this.page.press("#submit", "Enter");
  }

  async submit(fields) {
    await this.start(fields);
    return this.settled();
  }

  async save() {
    assert.equal(await this.settled(), "done", await this.page.textContent("#problem"));
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.page.press("#save", "Enter")]);
    const path = await download.path();
    return { path, name: download.suggestedFilename(), data: await readFile(path) };
  }

  /** Checks that the page is at `step`, names the cause and offers no result. */
  async refuses(step, cause) {
    assert.equal(await this.settled(), step, String(cause));
    assert.match(await this.page.innerText("#problem"), cause);
    assert.equal(await this.page.getAttribute("#save", "href"), null);
  }

  /** The ids of the fields that the form shows. */
  fields() {
    return this.page.locator("form :is(input, textarea):visible").evaluateAll((all) => all.map((it) => it.id));
  }

  focused() {
    return this.page.evaluate(() => document.activeElement.id);
  }
}
