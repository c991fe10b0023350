// The other programs that tests run, and a folder to run them in.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PACKAGE = fileURLToPath(new URL("../..", import.meta.url));
export const ROOT = join(PACKAGE, "../..");

export const folder = mkdtempSync(join(tmpdir(), "sealwright-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

export const read = (name) => readFileSync(join(folder, name));
export const write = (name, contents) => writeFileSync(join(folder, name), contents);

/** Runs a program that must succeed, and returns its output. */
export function run(program, args, input = "") {
  const { error, status, stdout, stderr } = spawnSync(program, args, { cwd: folder, input, maxBuffer: 2 ** 26 });
  assert.ifError(error);
  assert.equal(status, 0, `${program} ${args.join(" ")}: ${stderr}${stdout}`);
  return stdout;
}

function variable(name) {
  assert(process.env[name], `${name} is not set; crates/js/test sets it`);
  return process.env[name];
}

export const command = (line, input) => run(join(variable("SEALWRIGHT_BIN"), "sealwright"), line.split(" "), input);
export const python = (script, input) => run(variable("SEALWRIGHT_PYTHON"), ["-c", script], input);
