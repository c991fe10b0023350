/** One file on its way through the module, in either direction, a piece at a time. */

import { DECRYPT, ENCRYPT, decryptor, encryptor, signerOf, type Signer } from "./access.js";
import * as check from "./arguments.js";
import * as wasm from "./generated/wasm.js";
import { Handle } from "./native.js";

/** Bytes that this package made. They fit a Blob and a request's body. */
export type Output = Uint8Array<ArrayBuffer>;

/** The most that goes into the module at once. It stays in the CPU's cache from copy to copy. */
const PIECE = 256 * 1024;

export class Coder {
  signer: Signer | undefined;
  readonly #handle: Handle<wasm.Sealer | wasm.Opener>;
  #awaitsSigner: boolean;

  static sealing(options: unknown): Coder {
    const readers = encryptor(check.options(options, ENCRYPT));
    return new Coder(
      readers.during(() => Handle.once(() => new wasm.Sealer(readers.object))),
      false,
    );
  }

  static opening(options: unknown): Coder {
    const given = check.options(options, DECRYPT);
    const opens = decryptor(given);
    return new Coder(
      opens.during(() => Handle.once(() => new wasm.Opener(opens.object))),
      "signers" in given,
    );
  }

  private constructor(handle: Handle<wasm.Sealer | wasm.Opener>, awaitsSigner: boolean) {
    this.#handle = handle;
    this.#awaitsSigner = awaitsSigner;
  }

  /** What these bytes complete. Each part is worked out only when it is asked for. */
  *push({ buffer, byteOffset, length }: Uint8Array): Generator<Output> {
    for (let at = 0; at < length; at += PIECE) {
      if (buffer.byteLength < byteOffset + length) {
        throw new TypeError("a chunk's buffer was transferred or has shrunk before its write was done");
      }
      const piece = new Uint8Array(buffer, byteOffset + at, Math.min(PIECE, length - at));
      const part = this.#handle.use((it) => it.push(piece));
      if (this.#awaitsSigner) {
        this.signer = signerOf(this.#handle.use((it) => (it as wasm.Opener).signer()));
        this.#awaitsSigner = !this.signer;
      }
      if (part.length > 0) yield part as Output;
    }
  }

  /** The rest. */
  *finish(): Generator<Output> {
    for (let part; (part = this.#handle.use((it) => it.finish()));) {
      if (part.length > 0) yield part as Output;
    }
  }

  free(): void {
    this.#handle.free();
  }
}
