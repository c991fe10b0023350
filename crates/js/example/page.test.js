import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFile, rename, rm, truncate } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Identity, Keyring, decrypt, encrypt } from "sealwright";
import { Driver, PAGE } from "./driver.js";

const MIB = 2 ** 20;
const frozen = (name) => fileURLToPath(new URL(`../../../tools/compat/${name}`, import.meta.url));
const released = (name) => frozen(`0.1.0/samples/${name}`);
const decryptText = async (data, options) => new TextDecoder().decode(await decrypt(data, options));
/** What the released samples hold. */
const COUNTING = Array.from({ length: 100 }, (_, index) => `${index + 1}\n`)
  .join("")
  .slice(0, 100);

const keys = released("keys/rotated.keys");
const key = Keyring.parse(await readFile(keys));
let it, page;

before(async () => {
  it = await Driver.launch();
  page = it.page;
});
afterEach(async () => {
  await it.inWorkers();
  await page.dispatchEvent("#another", "click");
  assert.deepEqual(it.surprises.splice(0), []);
});
after(() => it?.close());

/** For a worker: reading stops for ever after two pieces. */
function stall() {
  const { slice } = File.prototype;
  let count = 0;
  File.prototype.slice = function (...range) {
    return ++count > 2 ? { arrayBuffer: () => new Promise(() => {}) } : slice.apply(this, range);
  };
}

async function checkBar() {
  const values = (await page.evaluate(() => window.values.splice(0))).filter((value) => value >= 0);
  assert.ok(new Set(values.filter((value) => value > 0 && value < 1)).size > 10, String(values));
  assert.deepEqual(
    values,
    values.toSorted((a, b) => a - b),
  );
  assert.equal(values.at(-1), 1);
}

test("200 MiB go through the page, the package and the page again", async () => {
  const data = randomBytes(200 * MIB);
  const passphrase = "five made-up words go here";
  await it.drop([await it.make("large.bin", data)], await page.locator("#choose p").boundingBox());
  assert.equal(await it.settled(), "form");
  await it.start({ passphrase, repeat: passphrase });
  const sealed = await it.save();
  assert.equal(sealed.name, "large.bin.swr");
  await checkBar();
  assert.ok(data.equals(await decrypt(sealed.data, { passphrase })));

  await rename(sealed.path, join(it.folder, sealed.name));
  await it.choose(join(it.folder, sealed.name));
  await it.start({ passphrase });
  const opened = await it.save();
  assert.equal(opened.name, "large.bin");
  assert.ok(data.equals(opened.data));
  await checkBar();
});

test("the command's files open, and the form asks for just what they need", async () => {
  const passphrase = "made-up café passphrase ";
  const context = "backups/mönday";
  for (const [name, shown, fields] of [
    ["passphrase", ["passphrase", "reveal"], { passphrase }],
    ["civ-sparkle-pad-armor-context", ["keys"], { keys, context }],
    ["post-quantum", ["keys"], { keys: released("keys/post-quantum") }],
    [
      "every-slot",
      ["by-passphrase", "by-keys", "passphrase", "reveal"],
      { way: "keys", keys: released("keys/ssh-rsa"), context },
    ],
  ]) {
    await it.choose(released(`files/${name}.swr`));
    assert.deepEqual(await it.fields(), shown);
    await it.start(fields);
    assert.equal(String((await it.save()).data), COUNTING);
  }
  await it.choose(released("files/empty.swr"));
  await it.start({ keys: released("keys/utf-16.keys") });
  assert.equal((await it.save()).data.length, 0);
});

test("a signed file opens with no claim about its sender", async () => {
  await it.choose(frozen("samples/signed-ecdsa.swr"));
  assert.equal(await it.submit({ keys: frozen("samples/signed.keys"), context: "signed-ecdsa.swr" }), "done");
  const text = await page.innerText("body");
  assert.match(text, /does not check who sent/);
  assert.doesNotMatch(text.replaceAll("signed-ecdsa", ""), /sign|verif|authentic/i);
});

test("a locked key file asks for its passphrase", async () => {
  for (const [file, keys, passphrase, expected] of [
    [released("files/ssh-locked.swr"), released("keys/ssh-locked"), "made-up lock", COUNTING],
    [frozen("samples/under-locked-keys.swr"), frozen("samples/locked.keys"), "sample café", "frozen sample\n"],
  ]) {
    await it.choose(file);
    await it.start({ keys });
    await it.refuses("form", /key file is locked/);
    await it.start({ "key-passphrase": "wrong" });
    await it.refuses("form", /Wrong passphrase for the key file/);
    await it.start({ "key-passphrase": passphrase });
    assert.equal(String((await it.save()).data), expected);
  }
  await it.choose(frozen("samples/under-locked-keys.swr"));
  assert.equal(await it.submit({ keys: [frozen("samples/locked.keys"), released("keys/x25519")] }), "done");
});

test("a wrong passphrase can be typed again, and none stays in the page", async () => {
  const sealed = await encrypt("note", { passphrase: "right", passphraseMemory: 8 * MIB });
  await it.choose(await it.make("note.txt (1).swr", sealed));
  await it.start({ passphrase: "wrong" });
  await it.refuses("form", /Wrong passphrase/);
  assert.equal(await page.inputValue("#passphrase"), "");
  await page.keyboard.type("right\n");
  const { name, data } = await it.save();
  assert.deepEqual([name, String(data)], ["note (1).txt", "note"]);
  assert.equal(await page.inputValue("#passphrase"), "");
});

test("a wrong key file or context is named, and can be put right", async () => {
  await it.choose(released("files/och-simpira-context.swr"));
  for (const [fields, cause, field] of [
    [{}, /Choose a key file/, "keys"],
    [{ keys: released("keys/other.keys") }, /No key fits; the file needs key \w{8}/, "keys"],
    [{ keys: released("keys/x25519.pub") }, /this is a public key/, "keys"],
    [{ keys: await it.make("film", Buffer.alloc(2 * MIB)) }, /too large/, "keys"],
    [{ keys }, /context is missing or wrong/, "context"],
  ]) {
    await it.start(fields);
    await it.refuses("form", cause);
    assert.equal(await it.focused(), field);
  }
  assert.equal(await it.submit({ context: "backups/mönday" }), "done");
});

test("it encrypts for a dropped keyring or pasted recipients, but not under a mistyped passphrase", async () => {
  const path = await it.make("letter.txt", "dear reader");
  await it.choose(path);
  await it.start({});
  await it.refuses("form", /Enter a passphrase/);
  await it.start({ passphrase: "one", repeat: "onr" });
  await it.refuses("form", /differ/);
  await it.start({ way: "keys", keys: released("keys/x25519") });
  await it.refuses("form", /paste its public key/);
  await it.drop([keys]);
  await it.start({ context: "mönday" });
  assert.equal(await decryptText((await it.save()).data, { key, context: "mönday" }), "dear reader");
  assert.equal(await page.inputValue("#repeat"), "");

  await it.choose(path);
  await it.start({ way: "recipients", recipients: await readFile(released("keys/x25519"), "utf8") });
  await it.refuses("form", /Line \d.*secret/);
  const names = ["keys/x25519", "keys/ssh-ed25519"];
  const lines = await Promise.all(names.map((name) => readFile(released(`${name}.pub`), "utf8")));
  await it.start({ recipients: lines.join("\n") });
  const { data } = await it.save();
  for (const name of names) {
    const identities = Identity.parse(await readFile(released(name)));
    assert.equal(await decryptText(data, { identities }), "dear reader");
  }
});

test("a file that will not open gets its cause, and is not taken for a plain one", async () => {
  const sealed = Buffer.from(await encrypt("note", { key }));
  const armored = Buffer.from(await encrypt("note", { key, armor: true }));
  for (const [contents, cause, name = "received"] of [
    [sealed.subarray(0, 20), /damaged or cut/],
    [sealed.with(8, 9), /needs a newer version/],
    [sealed.with(2, 0), /start is damaged/],
    [Buffer.alloc(500), /start is damaged/, "zeros.swr"],
    [sealed.toString("latin1"), /re-encoded as text/],
    [sealed.toString("base64"), /in Base64/],
    [`${"Hello.\n".repeat(100)}${armored}`, /inside other text/],
    [await readFile(frozen("samples/passphrase.age")), /an age file/],
    [await readFile(frozen("samples/external.swr")), /key service/],
    ["", /empty/],
  ]) {
    await it.choose(await it.make(name, contents));
    await it.refuses("doubtful", cause);
  }
  await page.click("#anyway");
  await it.start({ way: "keys", keys });
  assert.equal((await decrypt((await it.save()).data, { key })).length, 0);

  for (const contents of [Buffer.from("89504e470d0a1a0a", "hex"), "---\n", "\n"]) {
    assert.equal(await it.choose(await it.make("plain", contents)), "form");
    assert.equal(await page.innerText("#submit"), "Encrypt");
  }
});

test("a file that is cut or damaged late gives no result", async () => {
  const sealed = await encrypt(Buffer.alloc(9 * MIB), { key });
  for (const contents of [sealed.subarray(0, -1), sealed.with(8 * MIB, sealed[8 * MIB] ^ 1)]) {
    await it.choose(await it.make("bad.swr", contents));
    await it.start({ keys });
    await it.refuses("failed", /damaged or cut at byte \d{7}/);
  }
});

test("a file that shrinks or goes after it was chosen gives no result", async () => {
  for (const change of [(path) => truncate(path, 100), rm]) {
    const path = await it.make("changing", Buffer.alloc(1000, 1));
    await it.choose(path);
    await change(path);
    await it.start({ way: "keys", keys });
    await it.refuses("failed", /cannot be read/);
  }
});

test("a Blob that the browser did not store gives no result", async () => {
  await it.choose(await it.make("nine", Buffer.alloc(9 * MIB)));
  // As in Chromium when its storage is full: the second Blob has its size, but cannot be read.
  await it.inWorkers(() => {
    let count = 0;
    self.Blob = class extends Blob {
      isLost = ++count === 2;
      slice(...range) {
        const arrayBuffer = () => Promise.reject(new DOMException("", "NotReadableError"));
        return this.isLost ? { arrayBuffer } : super.slice(...range);
      }
    };
  });
  await it.start({ way: "keys", keys });
  await it.refuses("failed", /no room/);
});

test("during work a drop is refused, leaving asks first, and cancelling ends the worker", async () => {
  await it.choose(await it.make("slow", Buffer.alloc(12 * MIB)));
  await it.inWorkers(stall);
  const ended = once(await it.nextWorker(() => it.start({ way: "keys", keys })), "close");
  await page.waitForSelector("#bar[value]");

  await it.drop([released("files/empty.swr")]);
  assert.match(await page.innerText("#problem"), /Still busy/);
  const asked = page.waitForEvent("dialog");
  await page.evaluate(() => void setTimeout(() => location.reload()));
  assert.equal((await asked).type(), "beforeunload");
  await (await asked).dismiss();
  assert.deepEqual([await it.step(), await page.innerText("#name")], ["working", "slow"]);

  await page.keyboard.press("Tab");
  assert.equal(await it.focused(), "cancel");
  await page.keyboard.press("Enter");
  await ended;
  await it.refuses("form", /^$/);
  assert.match(await page.innerText("#status"), /Cancelled/);
  await it.inWorkers();
  assert.equal(await it.submit({}), "done");
});

test("a folder or several files are refused, and a drop beside the target counts", async () => {
  const files = [await it.make("one", "1"), await it.make("two", "2")];
  await it.drop([await it.make("folder")]);
  await it.refuses("choose", /a folder/);
  await it.drop(files);
  await it.refuses("choose", /one file at a time/);
  await it.drop([files[1]]);
  assert.deepEqual([await it.settled(), await page.innerText("#name"), page.url()], ["form", "two", PAGE]);
});

test("a result is never a document, and its URL is revoked", async () => {
  const types = () => page.evaluate(() => [...window.blobs.values()].map((blob) => blob.type));
  await it.choose(await it.make("page.html.swr", await encrypt("<!doctype html><h1>Hello</h1>", { key })));
  await it.submit({ keys });
  assert.deepEqual(await types(), ["text/javascript", "application/octet-stream"]);
  await it.choose(keys);
  assert.deepEqual(await types(), ["text/javascript"]);
});

test("names are text, and fit a phone", async (t) => {
  const before = page.viewportSize();
  await page.setViewportSize({ width: 320, height: 600 });
  t.after(() => page.setViewportSize(before));
  const sealed = await encrypt("note", { key });
  for (const [name, shown, saved] of [
    ["<img src=x onerror=alert(1)>&amp;", "<img src=x onerror=alert(1)>&amp;", /^_img src=x/],
    ["photo\u202egpj.exe", "photo\ufffdgpj.exe", /^photo_gpj\.exe$/],
    [`${"é".repeat(123)}.pdf`, `${"é".repeat(123)}.pdf`, /^é{98}\.pdf$/],
  ]) {
    await it.choose(await it.make(`${name}.swr`, sealed));
    assert.equal(await page.textContent("#name"), `${shown}.swr`);
    await it.start({ keys });
    assert.match((await it.save()).name, saved);
    assert.equal(await page.locator("bdi *").count(), 0);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
  }
});

test("the keyboard alone chooses a file, and every field has a label", async () => {
  await it.choose(keys);
  await page.press("#another", "Enter");
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.keyboard.press("Enter")]);
  await chooser.setFiles(keys);
  await it.settled();
  assert.equal(await it.focused(), "passphrase");
  const unlabelled = await page
    .locator("form :is(input, textarea)")
    .evaluateAll((all) => all.filter((it) => !it.labels.length && !it.ariaLabel).map((it) => it.id));
  assert.deepEqual(unlabelled, []);
});

test("the policy keeps the page and its worker from a server", async (t) => {
  let requests = 0;
  const server = createServer((_, response) => response.end(String(++requests))).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}/`;
  const get = (url) =>
    fetch(url, { mode: "no-cors" }).then(
      () => "sent",
      () => "blocked",
    );

  await it.choose(await it.make("held", Buffer.alloc(12 * MIB)));
  await it.inWorkers(stall);
  const worker = await it.nextWorker(() => it.start({ way: "keys", keys }));
  const other = await it.open();
  assert.deepEqual([await worker.evaluate(get, url), await other.evaluate(get, url)], ["blocked", "blocked"]);
  const refused = await other.evaluate(async (url) => {
    const violation = (name) =>
      new Promise((resolve) =>
        addEventListener("securitypolicyviolation", (it) => it.effectiveDirective === name && resolve(name)),
      );
    const all = Promise.all(["img-src", "script-src-elem", "form-action"].map(violation));
    const add = (tag, members) => document.body.appendChild(Object.assign(document.createElement(tag), members));
    add("img", { src: url });
    add("script", { text: "window.ran = true" });
    add("form", { action: url }).submit();
    return { count: (await all).length, ran: "ran" in window };
  }, url);
  assert.deepEqual([refused, requests], [{ count: 3, ran: false }, 0]);

  // A page without the policy does reach it.
  await other.goto(pathToFileURL(await it.make("open.html", "<!doctype html>")).href);
  assert.deepEqual([await other.evaluate(get, url), requests], ["sent", 1]);
  await other.close();
  assert.ok(it.surprises.splice(0).some((text) => text.includes("Content Security Policy")));
});

test("a browser that cannot run the page is told so", async () => {
  for (const [options, script, message] of [
    [{ javaScriptEnabled: false }, () => {}, /needs JavaScript/],
    [{}, () => delete window.WebAssembly, /lacks WebAssembly/],
    [{}, () => (WebAssembly.validate = () => false), /lacks WebAssembly with SIMD/],
  ]) {
    const other = await it.open(options, script);
    assert.match(await other.innerText("main"), message);
    assert.equal(await other.isVisible("#pick"), false);
    await other.close();
  }
});
