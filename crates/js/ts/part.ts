/** The reading of one answer from a Blob or a server. */

import { allocate } from "./buffers.js";
import { IoError, SealwrightError } from "./errors.js";

export type Body = ReadableStream<Uint8Array>;

export const CUT = "fewer bytes came than the file was said to have";

export function bodyOf(bytes: Uint8Array): Body {
  return new ReadableStream({
    start(controller) {
      controller.enqueue(bytes);
      controller.close();
    },
  });
}

export function discard(body: { cancel(): Promise<void> } | null | undefined): void {
  // This fails if the stream has, which a read reports if it matters.
  body?.cancel().catch(() => undefined);
}

/** Bytes that are asked for when the first is taken. Whoever makes one closes it. */
export class Part {
  readonly #get: (signal: AbortSignal) => Promise<Body>;
  readonly #onClose: () => void;
  readonly #request = new AbortController();
  #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  #rest: Uint8Array = new Uint8Array();
  #closed: { reason: unknown } | undefined;

  constructor(get: (signal: AbortSignal) => Promise<Body>, onClose: () => void) {
    this.#get = get;
    this.#onClose = onClose;
  }

  /** The next `length` bytes, or all that are left. */
  async takeUpTo(length: number): Promise<Uint8Array> {
    const bytes = allocate(length);
    for (let at = 0; at < length;) {
      const rest = this.#rest.length > 0 ? this.#rest : await this.#next();
      if (!rest) return bytes.subarray(0, at);
      const some = rest.subarray(0, length - at);
      bytes.set(some, at);
      this.#rest = rest.subarray(some.length);
      at += some.length;
    }
    return bytes;
  }

  async take(length: number): Promise<Uint8Array> {
    const bytes = await this.takeUpTo(length);
    if (bytes.length < length) throw new IoError(CUT);
    return bytes;
  }

  /** Ends the request. A `take` that waits fails with `reason`. */
  close(reason?: unknown): void {
    this.#closed ??= { reason };
    if (this.#reader) discard(this.#reader);
    else this.#request.abort();
    this.#onClose();
  }

  async #next(): Promise<Uint8Array | undefined> {
    try {
      this.#reader ??= (await this.#get(this.#request.signal)).getReader();
      if (this.#closed) discard(this.#reader);
      const { value } = await this.#reader.read();
      if (!this.#closed) return value;
    } catch (cause) {
      // A message never shows the URL, which may hold a signature.
      if (!this.#closed) {
        throw cause instanceof SealwrightError ? cause : new IoError("the file could not be read", { cause });
      }
    }
    throw this.#closed.reason;
  }
}
