/** Where a file's bytes come from: a Blob, or a server. */

import * as check from "./arguments.js";
import { IoError, RejectedError } from "./errors.js";
import { CHANGED, NO_RANGES, Remote } from "./http.js";
import { CUT, Part, bodyOf, type Body } from "./part.js";

export interface RequestOptions {
  /** What every `fetch` is given, such as `headers` and `credentials`. Its `signal` also stops the reading of a Blob. */
  request?: RequestInit | undefined;
}

/** Enough for nearly every header, and for all of a small file. */
const START = 64 * 1024;

interface Store {
  readonly size: number | undefined;
  readonly mayHaveChanged?: boolean;
  get(start: number, end: number, signal: AbortSignal): Promise<Body>;
}

function storeOf(source: unknown, request: RequestInit): Store {
  const type = check.typeOf(source);
  if (type === "URL" || type === "String") return new Remote(String(source), request);
  if (type !== "Blob" && type !== "File") throw check.wrongType("the source", "a Blob or a URL", source);
  const blob = source as Blob;
  return { size: blob.size, get: (start, end) => Promise.resolve(blob.slice(start, end).stream()) };
}

export class Source {
  size = 0;
  /** The first bytes. */
  start: Uint8Array = new Uint8Array();
  readonly #store: Store;
  readonly #signal: AbortSignal | null | undefined;
  readonly #parts = new Set<Part>();
  readonly #onAbort = () => {
    this.stop(this.#signal?.reason);
  };

  /** Learns the size and the first bytes, with one request. */
  static async of(source: unknown, request: unknown = {}): Promise<Source> {
    if (check.typeOf(request) !== "Object") throw check.wrongType("request", "an object", request);
    const store = storeOf(source, request as RequestInit);
    const opened = new Source(store, (request as RequestInit).signal);
    const part = opened.open(0, START);
    try {
      // A server that ignores the range sends all, which will do if that is no more.
      const start = await part.takeUpTo(START + 1);
      if (store.size === undefined && start.length > START) throw new IoError(NO_RANGES);
      opened.size = store.size ?? start.length;
      opened.start = start.subarray(0, Math.min(START, opened.size));
      if (start.length < Math.min(START, opened.size)) throw new IoError(CUT);
      return opened;
    } finally {
      part.close();
    }
  }

  private constructor(store: Store, signal: AbortSignal | null | undefined) {
    this.#store = store;
    this.#signal = signal;
  }

  /** A part of the file, which takes at most one request. */
  open(start: number, end: number): Part {
    this.throwIfAborted();
    const part: Part = new Part(
      (signal) =>
        end <= this.start.length
          ? Promise.resolve(bodyOf(this.start.subarray(start, end)))
          : this.#store.get(start, end, signal),
      () => {
        this.#parts.delete(part);
        if (this.#parts.size === 0) this.#signal?.removeEventListener("abort", this.#onAbort);
      },
    );
    this.#parts.add(part);
    this.#signal?.addEventListener("abort", this.#onAbort);
    return part;
  }

  async bytes(start: number, end: number): Promise<Uint8Array> {
    const part = this.open(start, end);
    try {
      return await part.take(end - start);
    } finally {
      part.close();
    }
  }

  throwIfAborted(): void {
    this.#signal?.throwIfAborted();
  }

  /** Ends the requests that are under way. */
  stop(reason: unknown): void {
    for (const part of this.#parts) part.close(reason);
  }

  /** The chunks of a file that was replaced look damaged. This names the likelier cause. */
  explain(error: unknown): unknown {
    return error instanceof RejectedError && this.#store.mayHaveChanged
      ? new IoError(CHANGED, { cause: error })
      : error;
  }
}
