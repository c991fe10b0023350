// A file above 4 GiB, of which only the two ends are stored.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createReadStream, openAsBlob, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import { Keyring, RejectedError, openFile } from "sealwright";

import { fails, textOf } from "../support/helpers.js";
import { folder, python, write } from "../support/programs.js";

const key = Keyring.generate();
write("app.keys", key.toText());
python(`
import sealwright
class Sparse:
    def write(self, data):
        if 2**20 < file.tell() and file.tell() + len(data) < 2**32 - 2**20:
            file.seek(len(data), 1)
            return len(data)
        return file.write(data)
    def flush(self):
        pass
with open("large", "wb") as file, sealwright.open(Sparse(), "wb", sealwright.Keyring.load("app.keys"), pad=True) as writer:
    block = bytearray(2**20)
    for index in range(4098):
        block[:4] = b"%04d" % index
        writer.write(block)
`);
const path = join(folder, "large");
const { size } = statSync(path);

async function readsItsEnds(source) {
  const file = await openFile(source, { key });
  assert.equal(file.size, 4098 * 2 ** 20);
  assert.equal(textOf(await file.read(0, 4)), "0000");
  assert.equal(textOf(await file.read(2 ** 32 - 1, 2 ** 32 + 5)), "\x004096\0");
  assert.equal(textOf(await file.read(2 ** 32 + 2 ** 20, 2 ** 32 + 2 ** 20 + 4)), "4097");
  await fails(file.read(2 ** 31, 2 ** 31 + 1), RejectedError, /at byte 21\d{8}/);
}

test("from a server", async (t) => {
  const server = createServer((request, response) => {
    const [start, end] = request.headers.range.match(/\d+/g).map(Number);
    response.writeHead(206, { "content-range": `bytes ${start}-${end}/${size}` });
    createReadStream(path, { start, end }).pipe(response);
  });
  t.after(() => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  await readsItsEnds(`http://127.0.0.1:${server.address().port}`);
});

test("fs.openAsBlob either serves it, or has lost its size and is refused", async () => {
  const blob = await openAsBlob(path);
  if (blob.size === size) await readsItsEnds(blob);
  else await fails(openFile(blob, { key }), RejectedError);
});
