// The package's own parsers, against oracles that work another way.

import { test } from "node:test";

import { assert } from "chai";

import { sizeIn } from "../../dist/http.js";
import * as json from "../../dist/json.js";
import { formatTime, parseTime } from "../../dist/times.js";
import { seeded } from "../support/helpers.js";

const random = seeded(5);
const digits = (count) => Array.from({ length: count }, () => random(10)).join("");
const two = (number) => String(number).padStart(2, "0");

/** What `parse` gives, or `undefined` for a UsageError. */
function attempt(parse) {
  try {
    return parse();
  } catch (error) {
    assert.equal(error.name, "UsageError", error.message);
  }
}

/** The days from 1970 to a date, by counting, or `undefined` if there is no such date. */
function daysTo(year, month, day) {
  const isLeap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  const months = [31, isLeap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
  if (!(day >= 1 && day <= months[month - 1])) return undefined;
  const before = (it) => 365 * it + Math.ceil(it / 4) - Math.ceil(it / 100) + Math.ceil(it / 400);
  return months.slice(0, month - 1).reduce((sum, it) => sum + it, before(year) - before(1970) + day - 1);
}

test("dates and times", () => {
  let accepted = 0;
  for (let round = 0; round < 6000; round++) {
    const type = random.pick(["date", "timestamp", "local_timestamp"]);
    const year = random.pick([0, 99, 1900, 1969, 2000, 9999, 10_000, -1, random(10_000), random(600_000) - 300_000]);
    const [month, day] = [random.pick([2, random(14)]), random.pick([29, random(33)])];
    const [hour, minute, second, fraction] = [random(25), random(61), random(61), digits(random(11))];
    const [sign, offsetHours, offsetMinutes] = [random.pick([1, -1]), random(25), random(61)];

    const wide = (year < 0 ? "-" : "+") + String(Math.abs(year)).padStart(6, "0");
    let text = `${year >= 0 && year <= 9999 ? wide.slice(3) : wide}-${two(month)}-${two(day)}`;
    let seconds = daysTo(year, month, day) * 86_400;
    let isSound = Math.abs(seconds) <= 8.64e12;
    if (type !== "date") {
      text += `${random.pick("T t")}${two(hour)}:${two(minute)}:${two(second)}${fraction && "."}${fraction}`;
      seconds += 3600 * hour + 60 * minute + second;
      isSound &&= hour < 24 && minute < 60 && second < 60 && fraction.length < 10;
    }
    if (type === "timestamp") {
      text += `${sign < 0 ? "-" : "+"}${two(offsetHours)}${random.pick([":", ""])}${two(offsetMinutes)}`;
      seconds -= sign * 60 * (60 * offsetHours + offsetMinutes);
      isSound &&= offsetHours < 24 && offsetMinutes < 60;
    }
    const count = attempt(() => parseTime(type, text));
    if (!isSound) {
      assert.isUndefined(count, text);
      continue;
    }
    accepted++;
    const nanoseconds = BigInt(seconds) * 10n ** 9n + BigInt(fraction.padEnd(9, "0"));
    assert.equal(count, type === "date" ? BigInt(seconds / 86_400) : nanoseconds, text);
    assert.equal(parseTime(type, formatTime(type, count)), count, text);
    const at = random(text.length + 1);
    const damaged = text.slice(0, at) + random.pick(["x", "\n", "٣", "/"]) + text.slice(at);
    assert.isUndefined(
      attempt(() => parseTime(type, damaged)),
      damaged,
    );
  }
  assert.isAbove(accepted, 2000);
});

test("JSON is refused just if a number outside its strings would change", () => {
  // Each knows what it is from the way that it was made.
  const numbers = [
    () => [`${1 + random(9)}${digits(random(15))}`, false],
    () => [String(2n ** BigInt(53 + random(200))), false],
    () => [`${2n ** BigInt(53 + random(3)) + 1n}`, true],
    () => [`1${digits(18 + random(20))}1`, true],
    () => [`0.${digits(1 + random(30))}`, false],
    () => [`1.5${random.pick(["e", "E+", "e0", "e-"])}${random(308)}`, false],
    () => [`1${random.pick(["e", "E+", "e+0"])}${309 + random(999)}`, true],
  ];
  const scraps = ['"', "\\", '\\"', "9007199254740993", "1e999", "é", "\n", ":"];
  const string = () => JSON.stringify(Array.from({ length: random(5) }, () => random.pick(scraps)).join(""));
  let refused = 0;
  for (let round = 0; round < 3000; round++) {
    let isLost = false;
    const number = () => {
      const [literal, loses] = random.pick(numbers)();
      isLost ||= loses;
      return random.pick(["", "-"]) + literal;
    };
    const many = (make) => Array.from({ length: random(4) }, make).join(random.pick([",", " ,\n"]));
    const value = (depth) =>
      random.pick([
        number,
        string,
        () => random.pick(["true", "false", "null"]),
        () => `[${depth ? many(() => value(depth - 1)) : ""}]`,
        () => `{${depth ? many(() => `${string()}:${value(depth - 1)}`) : ""}}`,
      ])();
    const text = value(3);
    const parsed = attempt(() => json.parse(text));
    assert.deepEqual(parsed, isLost ? undefined : JSON.parse(text), text);
    if (isLost) refused++;
    else assert.equal(json.stringify(json.parse(json.stringify(parsed))), JSON.stringify(parsed));
  }
  assert.isAbove(refused, 200);
});

test("Content-Range", () => {
  function oracle(header, start, end) {
    const fields = header.slice("bytes ".length).split(/([-/])/);
    const isNumber = (it) => it !== "" && [...it].every((digit) => "0123456789".includes(digit));
    if (!header.toLowerCase().startsWith("bytes ") || fields.length !== 5 || fields[1] + fields[3] !== "-/") return;
    if (![0, 2, 4].every((at) => isNumber(fields[at]))) return;
    const [first, last, size] = [0, 2, 4].map((at) => BigInt(fields[at]));
    const reachesEnd = last + 1n === BigInt(end) || (last + 1n === size && size < end);
    if (first === BigInt(start) && first <= last && last < size && size < 2n ** 53n && reachesEnd) return Number(size);
  }
  let accepted = 0;
  for (let round = 0; round < 6000; round++) {
    const base = random.pick([0, 2 ** 32, 2 ** 53 - 40]);
    const start = base + random(10);
    const [end, size] = [start + 1 + random(10), base + random(50)];
    let header = `${random.pick(["bytes", "Bytes"])} ${start}-${Math.min(end, size) - 1}/${size}`;
    const at = random(header.length + 1);
    if (random(2)) header = header.slice(0, at) + random.pick(["", ..."019-/* .e,x"]) + header.slice(at + random(2));
    assert.equal(sizeIn(header, start, end), oracle(header, start, end), header);
    if (sizeIn(header, start, end)) accepted++;
  }
  assert.isAbove(accepted, 1500);
});
