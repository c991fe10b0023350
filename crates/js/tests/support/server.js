// A loopback server. It gives a browser the repository's files, and plays a file server that tests control:
//
//   PUT /files/NAME            stores a file, or replaces it
//   POST /files/NAME?MANNER    sets how it is served from now on
//   GET /files/NAME            serves it
//   GET /files/NAME/log?UNTIL  tells of its requests, once all have ended ("ended") or one is open ("open")

import { EventEmitter, once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";

const ROOT = new URL("../../../../", import.meta.url);
const TYPES = { ".js": "text/javascript", ".wasm": "application/wasm" };
const IMPORTS = {
  "node:test": "/crates/js/tests/support/browser-test.js",
  chai: "/crates/js/node_modules/chai/index.js",
  sealwright: "/crates/js/dist/browser.js",
};
const PAGE = `<!doctype html><script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>`;

/** Each changes the right answer, or sends its own and returns true. */
const MANNERS = {
  right: () => {},
  "ignore-range": (it) => void Object.assign(it, { status: 200, body: it.bytes, range: undefined }),
  "ignore-range-and-compress"(it) {
    Object.assign(it, { status: 200, body: gzipSync(it.bytes), range: undefined });
    it.headers["content-encoding"] = "gzip";
  },
  "ignore-range-and-length"(it, request, response) {
    response.writeHead(200, it.headers).end(it.bytes);
    return true;
  },
  compress(it) {
    const packed = gzipSync(it.bytes, { level: 0 });
    it.body = packed.subarray(it.start, it.end);
    it.range = `bytes ${it.start}-${it.start + it.body.length - 1}/${packed.length}`;
    it.headers["content-encoding"] = "gzip";
  },
  "other-range": (it) => void (it.range = it.range.replace(/\d+/, (start) => Number(start) + 1)),
  "no-size": (it) => void (it.range = it.range.replace(/\d+$/, "*")),
  "negative-size": (it) => void (it.range = "bytes 0--6/-5"),
  "other-bytes": (it) => void (it.body = it.body.map((byte) => byte ^ 1)),
  short: (it) => void (it.body = it.body.subarray(0, -1)),
  forbid: (it) => void (it.status = 403),
  unsatisfiable: (it) => void Object.assign(it, { status: 416, range: `bytes */${it.bytes.length}` }),
  mirrors: (it) => void (it.headers.etag = `"${crypto.randomUUID()}"`),
  "hide-range": (it) => void delete it.headers["access-control-expose-headers"],
  "no-cors": (it) => void delete it.headers["access-control-allow-origin"],
  redirect(it, request) {
    if (request.url.endsWith("?moved")) return;
    Object.assign(it, { status: 307, body: Buffer.alloc(0), range: undefined });
    it.headers.location = "?moved";
  },
  "stall-headers": () => true,
  stall(it, request, response) {
    head(it, response).write(it.body.subarray(0, -1));
    return true;
  },
  cut(it, request, response) {
    head(it, response).write(it.body.subarray(0, 100), () => response.destroy());
    return true;
  },
};

function head({ status, headers, range, body }, response) {
  const described = { "content-length": body.length, ...(range && { "content-range": range }) };
  return response.writeHead(status, { ...headers, ...described });
}

function serve(file, request, response) {
  const { bytes } = file;
  const [start, last] = request.headers.range.match(/\d+/g).map(Number);
  const end = Math.min(last + 1, bytes.length);
  const headers = {
    etag: file.tag,
    "cache-control": "no-store",
    "access-control-allow-origin": "*",
    "access-control-expose-headers": "content-range, etag",
  };
  const answer = { status: 206, headers, bytes, start, end, body: bytes.subarray(start, end) };
  answer.range = `bytes ${start}-${end - 1}/${bytes.length}`;
  if (start >= bytes.length) {
    Object.assign(answer, { status: 416, range: `bytes */${bytes.length}`, body: Buffer.from("out of range") });
  }

  file.requests.push({ start, end: last + 1, authorization: request.headers.authorization });
  file.emit("change", ++file.open);
  response.on("close", () => file.emit("change", --file.open));
  if (!MANNERS[file.manner](answer, request, response)) head(answer, response).end(answer.body);
}

export async function startServer() {
  const files = new Map();

  async function handle(request, response) {
    const { pathname, search } = new URL(request.url, "http://127.0.0.1");
    const [, folder, name, log] = pathname.split("/");
    if (pathname === "/") return response.writeHead(200, { "content-type": "text/html" }).end(PAGE);
    if (folder !== "files") {
      const bytes = await readFile(new URL(`.${pathname}`, ROOT));
      return response.writeHead(200, { "content-type": TYPES[extname(pathname)] ?? "text/plain" }).end(bytes);
    }
    if (!files.has(name))
      files.set(name, Object.assign(new EventEmitter(), { manner: "right", requests: [], open: 0 }));
    const file = files.get(name);
    if (request.method === "PUT") {
      Object.assign(file, { bytes: await buffer(request), tag: `"${crypto.randomUUID()}"` });
    } else if (request.method === "POST") {
      file.manner = search.slice(1);
    } else if (log) {
      while (file.open > 0 !== (search === "?open")) await once(file, "change");
      response.write(JSON.stringify(file.requests.splice(0)));
    } else {
      return serve(file, request, response);
    }
    response.end();
  }

  // The second is another origin to a browser.
  const servers = [0, 1].map(() =>
    createServer((request, response) => {
      response.setHeader("x-other-origin", origins[1]);
      handle(request, response).catch((error) => response.writeHead(404).end(String(error)));
    }).listen(0, "127.0.0.1"),
  );
  await Promise.all(servers.map((server) => once(server, "listening")));
  const origins = servers.map((server) => `http://127.0.0.1:${server.address().port}`);
  for (const server of servers) server.unref().on("connection", (socket) => socket.unref());
  return origins[0];
}
