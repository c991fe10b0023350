/** A file on a server that answers range requests. */

import { IoError, UsageError } from "./errors.js";
import { bodyOf, discard, type Body } from "./part.js";

export const NO_RANGES = "the server does not answer range requests; read the file with a DecryptionStream";
export const CHANGED = "the file has changed on the server since it was opened";

/** The size of the whole file, if a `Content-Range` is the right answer to a request from `start` to before `end`. */
export function sizeIn(contentRange: string, start: number, end: number): number | undefined {
  const [, first, last, size = NaN] = Array.from(/^bytes (\d+)-(\d+)\/(\d+)$/i.exec(contentRange) ?? [], Number);
  const isRight = Number.isSafeInteger(size) && start < size && first === start && last === Math.min(end, size) - 1;
  return isRight ? size : undefined;
}

/** The size of the whole file, if the answer holds the part that was asked for, or says that there is none. */
function sizeOf({ status, headers }: Response, start: number, end: number): number {
  const range = headers.get("content-range");
  if (status === 416) {
    // Not every server says how long the file is.
    const size = Number(/^bytes \*\/(\d+)$/i.exec(range ?? "")?.[1] ?? 0);
    if (size <= start) return size;
  }
  if (status !== 206) throw new IoError(status === 200 ? NO_RANGES : `the server answered with status ${status}`);
  if (range === null) {
    throw new IoError("the answer has no Content-Range; another origin must list it in Access-Control-Expose-Headers");
  }
  if ((headers.get("content-encoding") ?? "identity").toLowerCase() !== "identity") {
    throw new IoError("the server compresses the file, so that its parts cannot be read");
  }
  const size = sizeIn(range, start, end);
  if (size === undefined) {
    throw new IoError("the server answered with another range than was asked for, or without the file's size");
  }
  return size;
}

export class Remote {
  /** From the first answer on, unless that was the whole file. */
  size: number | undefined;
  /** Whether the `ETag` has changed. That alone is no error, since mirrors of one file often differ in it. */
  mayHaveChanged = false;
  readonly #url: URL;
  readonly #request: RequestInit;
  #tag: string | null = null;

  constructor(address: string, request: RequestInit) {
    // A page's own address completes a relative one.
    const base = (globalThis as { location?: Location }).location?.href;
    const url = URL.canParse(address, base) ? new URL(address, base) : undefined;
    if (!url || !["http:", "https:", "blob:"].includes(url.protocol)) {
      throw new UsageError("the source is no http, https or blob URL; for a path, give what fs.openAsBlob makes of it");
    }
    // `fetch` refuses these too, but its error shows them.
    if (url.username || url.password) throw new UsageError("a URL cannot hold a user or a password; send a header");
    this.#url = url;
    this.#request = request;
  }

  async get(start: number, end: number, signal: AbortSignal): Promise<Body> {
    const headers = new Headers(this.#request.headers);
    headers.set("range", `bytes=${start}-${end - 1}`);
    const response = await fetch(this.#url, { ...this.#request, headers, signal });
    try {
      if (response.status !== 200 || this.size !== undefined) {
        const size = sizeOf(response, start, end);
        if (size !== (this.size ??= size)) throw new IoError(CHANGED);
      }
    } catch (error) {
      discard(response.body);
      throw error;
    }
    const tag = response.headers.get("etag");
    this.mayHaveChanged ||= tag !== null && tag !== (this.#tag ??= tag);
    return response.body ?? bodyOf(new Uint8Array());
  }
}
