/** Reading parts of a file, and its header alone. */

import { DECRYPT, decryptor, signerOf, type DecryptOptions, type Signer } from "./access.js";
import * as check from "./arguments.js";
import { allocate, join } from "./buffers.js";
import type { Output } from "./coder.js";
import { RejectedError, UsageError } from "./errors.js";
import * as wasm from "./generated/wasm.js";
import { Handle, call } from "./native.js";
import type { Part } from "./part.js";
import { Source, type RequestOptions } from "./sources.js";

/** The data that is decrypted at once. Every size of chunk divides it, so no chunk is in two. */
const WINDOW = 2 ** 20;
/** More than the largest header, in armor and in UTF-16. */
const MAX_START = 16 * 2 ** 20;

/** Gives `parse` more and more of the file's start, until it has an answer. */
async function fromStart<T>(source: Source, parse: (start: Uint8Array, size: bigint) => T | undefined): Promise<T> {
  for (;;) {
    const { start, size } = source;
    const parsed = call(() => parse(start, BigInt(size)));
    if (parsed !== undefined) return parsed;
    if (start.length >= MAX_START) throw new RejectedError("the file's header does not end within 16 MiB");
    source.start = join([start, await source.bytes(start.length, Math.min(size, 4 * start.length))]);
  }
}

/** One way to open a file. Later releases may add types and members. */
export type Slot = { type: "key"; id: string } | { type: "passphrase" | "scrypt" | "age" | "external" | "unknown" };

/** What a header says. None of it is authenticated. */
export interface Summary {
  format: "sealwright" | "age";
  armored: boolean;
  padded: boolean;
  signed: boolean;
  slots: Slot[];
}

/** Reads a file's header with no key, to see what would open it. */
export async function inspect(source: Blob | URL | string, options?: RequestOptions): Promise<Summary> {
  const opened = await Source.of(source, check.options(options, ["request"]).request);
  const { format, armored, padded, signed, slots } = JSON.parse(await fromStart(opened, wasm.describe)) as Summary;
  return {
    format,
    armored,
    padded,
    signed,
    slots: slots.map((slot) => (slot.type === "key" ? { type: slot.type, id: slot.id } : { type: slot.type })),
  };
}

/**
 * A file that is read in any order. Its header and its last chunk have been checked, so its size is authentic and it
 * is not cut. Other chunks are checked as they are read. Any number of reads may run at once.
 */
export interface OpenFile {
  /** The length of the data. */
  readonly size: number;
  /** Who signed the file, if `signers` was given. */
  readonly signer: Signer | undefined;
  /** The data from `start` to just before `end`, or to its own end if that comes first. All of it, or an error. */
  read(start?: number, end?: number): Promise<Output>;
  /** The same as a stream, in constant memory. */
  stream(start?: number, end?: number): ReadableStream<Output>;
  /** Wipes the file's key now, and not when it is collected. Reads that are under way fail. */
  close(): void;
}

/** The reading of one range, with at most one request. */
class Range {
  readonly length: number;
  readonly #handle: Handle<wasm.Seekable>;
  readonly #source: Source;
  readonly #end: number;
  #position: number;
  #part: Part | undefined;

  constructor(handle: Handle<wasm.Seekable>, source: Source, start: unknown, end: unknown) {
    const size = Number(handle.use((it) => it.size()));
    this.#handle = handle;
    this.#source = source;
    this.#end = Math.min(check.optional("end", end, check.count) ?? size, size);
    this.#position = Math.min(check.optional("start", start, check.count) ?? 0, this.#end);
    this.length = this.#end - this.#position;
  }

  /** The next window's data, until the end. After an error, the request is over. */
  async next(): Promise<Output | undefined> {
    const start = this.#position;
    if (start === this.#end) return undefined;
    const end = Math.min(this.#end, start - (start % WINDOW) + WINDOW);
    try {
      this.#source.throwIfAborted();
      const [from, to] = this.#needs(start, end);
      const chunks = await this.#take(from, to);
      const data = this.#handle.use((it) => it.read(BigInt(start), end - start, BigInt(from), chunks));
      this.#position = end;
      if (end === this.#end) this.close();
      return data as Output;
    } catch (error) {
      this.close();
      throw this.#source.explain(error);
    }
  }

  close(): void {
    this.#part?.close();
  }

  #needs(start: number, end: number): [number, number] {
    const range = this.#handle.use((it) => it.needs(BigInt(start), BigInt(end)));
    return Array.from(range, Number) as [number, number];
  }

  async #take(from: number, to: number): Promise<Uint8Array> {
    if (from === to) return new Uint8Array();
    this.#part ??= this.#source.open(...this.#needs(this.#position, this.#end));
    return this.#part.take(to - from);
  }
}

/** Opens the file in a Blob or at a URL, to read any part of it. An armored file can only be streamed. */
export async function openFile(
  source: Blob | URL | string,
  options: DecryptOptions & RequestOptions,
): Promise<OpenFile> {
  const given = check.options(options, [...DECRYPT, "request"]);
  const opens = decryptor(given);
  try {
    const opened = await Source.of(source, given.request);
    const last = await fromStart(opened, wasm.last_chunk);
    const end = await opened.bytes(Number(last), opened.size);
    return fileOf(
      Handle.once(() => new wasm.Seekable(opens.object, opened.start, last, end)),
      opened,
    );
  } finally {
    opens.free();
  }
}

function fileOf(handle: Handle<wasm.Seekable>, source: Source): OpenFile {
  return {
    size: Number(handle.use((it) => it.size())),
    signer: signerOf(handle.use((it) => it.signer())),
    async read(start, end) {
      const range = new Range(handle, source, start, end);
      const data = allocate(range.length);
      for (let at = 0, part; (part = await range.next()); at += part.length) data.set(part, at);
      return data;
    },
    stream(start, end) {
      const range = new Range(handle, source, start, end);
      return new ReadableStream<Output>(
        {
          async pull(controller) {
            const part = await range.next();
            if (part) controller.enqueue(part);
            else controller.close();
          },
          cancel() {
            range.close();
          },
        },
        { highWaterMark: 0 },
      );
    },
    close() {
      source.stop(new UsageError("the file is closed"));
      handle.free();
    },
  };
}
