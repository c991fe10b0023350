// Starts the Chromium on PATH, for the package's tests and the page's.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];
/** Only a hang takes this long, however busy the machine is. */
export const PATIENCE = 300_000;

export function launchChromium() {
  const executablePath = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  assert.ok(executablePath, "there is no chromium on PATH");
  // Without a UTF-8 locale, Chromium can open and save only names in ASCII.
  return chromium.launch({
    executablePath,
    args: FLAGS,
    timeout: PATIENCE,
    env: { ...process.env, LC_ALL: "C.UTF-8" },
  });
}
