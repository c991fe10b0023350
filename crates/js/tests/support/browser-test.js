// Stands in for node:test in a browser.

export const tests = [];

export function test(name, run) {
  tests.push({ name, run });
}
