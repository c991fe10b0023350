/** Where a file's bytes come from: a Blob, or a server that answers range requests. */

import * as check from "./arguments.js";
import { allocate } from "./buffers.js";
import { IoError, SealwrightError, UsageError } from "./errors.js";

export interface RequestOptions {
  /** For a URL: what every `fetch` is given, such as `headers`, `credentials` and `signal`. */
  request?: RequestInit | undefined;
}

/** Enough for nearly every header, and for all of a small file. */
const START = 64 * 1024;

export interface Source {
  size: number;
  /** The first bytes. */
  start: Uint8Array;
  /** Begins to read a part of the file, with one request. */
  open(start: number, end: number): Promise<Part>;
}

/** Runs a read. A message never shows the URL, which may hold a signature. An abort keeps its own reason. */
async function reading<T>(signal: AbortSignal | null | undefined, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (cause) {
    if (cause instanceof SealwrightError || signal?.aborted) throw cause;
    throw new IoError("the file could not be read", { cause });
  }
}

/** Bytes that are on their way. Whoever opens one closes it. */
export class Part {
  readonly #reader: ReadableStreamDefaultReader<Uint8Array>;
  readonly #signal: AbortSignal | null | undefined;
  #rest: Uint8Array = new Uint8Array();

  constructor(stream: ReadableStream<Uint8Array>, signal?: AbortSignal | null) {
    this.#reader = stream.getReader();
    this.#signal = signal;
  }

  /** The next `length` bytes. */
  async take(length: number): Promise<Uint8Array> {
    const bytes = allocate(length);
    for (let at = 0; at < length;) {
      if (this.#rest.length === 0) {
        const { value } = await reading(this.#signal, () => this.#reader.read());
        if (!value) throw new IoError("fewer bytes came than the file was said to have");
        this.#rest = value;
      }
      const some = this.#rest.subarray(0, length - at);
      bytes.set(some, at);
      this.#rest = this.#rest.subarray(some.length);
      at += some.length;
    }
    return bytes;
  }

  /** The next `length` bytes, and no more after them. */
  async takeLast(length: number): Promise<Uint8Array> {
    try {
      return await this.take(length);
    } finally {
      this.close();
    }
  }

  close(): void {
    discard(this.#reader);
  }
}

function discard(body: { cancel(): Promise<void> } | null): void {
  // This fails if the stream has, which a read reports if it matters.
  body?.cancel().catch(() => undefined);
}

async function ofBlob(blob: Blob): Promise<Source> {
  const open = (start: number, end: number) =>
    reading(null, () => Promise.resolve(new Part(blob.slice(start, end).stream())));
  const length = Math.min(START, blob.size);
  return { size: blob.size, start: await (await open(0, length)).takeLast(length), open };
}

/** The size of the whole file, if `response` holds the part of it that was asked for. */
function sizeOf({ status, headers }: Response, start: number, end: number): number {
  if (status === 416) return 0;
  if (status === 200) {
    const length = headers.has("content-encoding") ? NaN : Number(headers.get("content-length") ?? NaN);
    if (start === 0 && Number.isInteger(length) && length >= 0 && length <= end) return length;
    throw new IoError("the server does not answer range requests; read the file with a DecryptionStream");
  }
  if (status !== 206) throw new IoError(`the server answered with status ${status}`);
  const range = headers.get("content-range");
  if (range === null) {
    throw new IoError("the answer has no Content-Range; another origin must list it in Access-Control-Expose-Headers");
  }
  const size = Number(range.split("/")[1]);
  if (!Number.isSafeInteger(size) || range !== `bytes ${start}-${Math.min(end, size) - 1}/${size}`) {
    throw new IoError("the server answered with another range than was asked for, or without the file's size");
  }
  return size;
}

async function ofUrl(url: URL | string, request: RequestInit = {}): Promise<Source> {
  let first: { size: number; tag: string | null } | undefined;

  const get = (start: number, end: number) =>
    reading(request.signal, async () => {
      const headers = new Headers(request.headers);
      headers.set("range", `bytes=${start}-${end - 1}`);
      const response = await fetch(url, { ...request, headers });
      try {
        const [size, tag] = [sizeOf(response, start, end), response.headers.get("etag")];
        first ??= { size, tag };
        // Its chunks would be refused anyway, but as damage.
        if (size !== first.size || (tag && first.tag && tag !== first.tag)) {
          throw new IoError("the file has changed on the server since it was opened");
        }
        return { size, part: new Part(response.body ?? new Blob().stream(), request.signal) };
      } catch (error) {
        discard(response.body);
        throw error;
      }
    });

  const { size, part } = await get(0, START);
  return {
    size,
    start: await part.takeLast(Math.min(START, size)),
    open: async (...range) => (await get(...range)).part,
  };
}

export async function sourceOf(source: unknown, request: unknown): Promise<Source> {
  const type = check.typeOf(source);
  if (request !== undefined && check.typeOf(request) !== "Object")
    throw check.wrongType("request", "an object", request);
  if (type === "Blob" || type === "File") return ofBlob(source as Blob);
  if (type !== "URL" && type !== "String") throw check.wrongType("the source", "a Blob or a URL", source);
  // A page's own address completes a relative one. A copy is made, since a URL can be changed.
  const base = (globalThis as { location?: Location }).location?.href;
  const url = URL.canParse(String(source), base) ? new URL(String(source), base) : undefined;
  if (!url || !["http:", "https:", "blob:"].includes(url.protocol)) {
    throw new UsageError("the source is no http, https or blob URL; for a path, give what fs.openAsBlob makes of it");
  }
  return ofUrl(url, request as RequestInit | undefined);
}
