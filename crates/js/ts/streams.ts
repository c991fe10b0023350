/** Files as Web Streams. */

import type { DecryptOptions, EncryptOptions, Signer } from "./access.js";
import * as check from "./arguments.js";
import type { Bytes } from "./arguments.js";
import { Coder, type Output } from "./coder.js";

/**
 * The two ends of `coder`. A `TransformStream` would queue all that one call makes, which for a large chunk or a
 * large file's padding has no bound, and not every one tells its transformer that it was cancelled.
 */
function ends(coder: Coder): ReadableWritablePair<Output, Bytes> {
  let output: ReadableStreamDefaultController<Output>;
  let input: WritableStreamDefaultController;
  let isWanted = false;
  let failure: { reason: unknown } | undefined;
  let wake: (() => void) | undefined;

  function fail(reason: unknown): void {
    if (failure) return;
    failure = { reason };
    output.error(reason);
    wake?.();
    coder.free();
  }

  /** Hands over each part once it is asked for. */
  async function deliver(parts: () => Iterable<Output>, { isLast = false } = {}): Promise<void> {
    try {
      for (const part of parts()) {
        if (!isWanted) await new Promise<void>((resolve) => (wake = resolve));
        if (failure) break;
        isWanted = false;
        output.enqueue(part);
      }
      // With no wait before it, in which the reader could cancel.
      if (isLast && !failure) {
        coder.free();
        output.close();
      }
    } catch (error) {
      fail(error);
    }
    if (failure) throw failure.reason;
  }

  const readable = new ReadableStream<Output>(
    {
      start(controller) {
        output = controller;
      },
      pull() {
        isWanted = true;
        wake?.();
      },
      cancel(reason) {
        input.error(reason);
        fail(reason);
      },
    },
    { highWaterMark: 0 },
  );
  const writable = new WritableStream<Bytes>({
    start(controller) {
      input = controller;
      // `abort` is called only after the write that is under way, which may wait for a reader for ever.
      const signal = controller.signal as AbortSignal | undefined;
      signal?.addEventListener("abort", () => {
        fail(signal.reason);
      });
    },
    write: (chunk) => deliver(() => coder.push(check.view("a chunk", chunk))),
    close: () => deliver(() => coder.finish(), { isLast: true }),
    abort: fail,
  });
  return { readable, writable };
}

/**
 * Encrypts what is written to it. Only closing it seals the file: if the source fails or is aborted, the readable
 * side fails too, and no reader takes what came out before.
 */
export class EncryptionStream {
  readonly readable: ReadableStream<Output>;
  readonly writable: WritableStream<Bytes>;

  constructor(options: EncryptOptions) {
    ({ readable: this.readable, writable: this.writable } = ends(Coder.sealing(options)));
  }
}

/**
 * Decrypts what is written to it. All that comes out is authentic, but **the file is whole only if the readable side
 * ends without an error**.
 */
export class DecryptionStream {
  readonly readable: ReadableStream<Output>;
  readonly writable: WritableStream<Bytes>;
  readonly #coder: Coder;

  constructor(options: DecryptOptions) {
    this.#coder = Coder.opening(options);
    ({ readable: this.readable, writable: this.writable } = ends(this.#coder));
  }

  /** Who signed the file, once its header has been read, if `signers` was given. */
  get signer(): Signer | undefined {
    return this.#coder.signer;
  }
}
