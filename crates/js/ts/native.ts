/** The one way into the WebAssembly module: its errors get their types here, and a trap replaces it. */

import {
  ExpiredError,
  InternalError,
  IoError,
  RejectedError,
  SealwrightError,
  UnknownKeyError,
  UsageError,
  WrongPassphraseError,
  type ErrorCode,
} from "./errors.js";
import { __wbg_reset_state as replaceInstance } from "./generated/wasm.js";

const CLASSES = {
  expired: ExpiredError,
  io: IoError,
  rejected: RejectedError,
  usage: UsageError,
  "wrong passphrase": WrongPassphraseError,
};

/** What `src/failure.rs` throws. */
type Failure = [
  kind: keyof typeof CLASSES | "unknown key",
  message: string,
  code: ErrorCode | undefined,
  keyId: string,
];

let state: "absent" | "running" | "trapped" = "absent";
/** Counts the traps, and so tells one instance's objects from another's. */
let generation = 0;

export function markLoaded(): void {
  if (state === "absent") state = "running";
}

function restart(): void {
  replaceInstance();
  state = "running";
}

/** Runs `work`, which calls the module and no code of the user's. */
export function call<T>(work: () => T): T {
  if (state === "absent") throw new UsageError("the WebAssembly module is not loaded; await init() first");
  try {
    if (state === "trapped") restart();
    return work();
  } catch (thrown) {
    // Nothing was unwound, so the instance's memory may be in any state. This comes before any
    // other call, which would fail in its turn if the stack has run out.
    const [before, wasTrapped] = [generation, state === "trapped"];
    state = "trapped";
    generation++;
    if (!wasTrapped && (Array.isArray(thrown) || thrown instanceof SealwrightError)) {
      state = "running";
      generation = before;
    } else {
      try {
        // At once, or the garbage collector would free objects in the old instance, where nothing catches a trap.
        restart();
      } catch {
        // The next call tries again.
      }
    }
    throw typed(thrown);
  }
}

function typed(thrown: unknown): SealwrightError {
  if (thrown instanceof SealwrightError) return thrown;
  if (!Array.isArray(thrown)) {
    const message = "the WebAssembly module stopped: memory or the stack ran out, or Sealwright has a fault";
    return new InternalError(message, { cause: thrown });
  }
  const [kind, message, code, keyId] = thrown as Failure;
  const error = kind === "unknown key" ? new UnknownKeyError(message, keyId) : new CLASSES[kind](message);
  return code ? Object.assign(error, { code }) : error;
}

/** An object in the module's memory. If `free` is never called, the garbage collector frees it. */
export class Handle<T extends { free(): void }> {
  #object: T | undefined;
  #generation: number;
  readonly #remake: (() => T) | undefined;

  /** For an object with a state, such as a stream's. A trap ends it. */
  static once<T extends { free(): void }>(make: () => T): Handle<T> {
    return new Handle(make, undefined);
  }

  /** For an object that never changes. After a trap, `make` makes it again. */
  static lasting<T extends { free(): void }>(make: () => T): Handle<T> {
    return new Handle(make, make);
  }

  private constructor(make: () => T, remake: (() => T) | undefined) {
    this.#object = call(make);
    this.#generation = generation;
    this.#remake = remake;
  }

  /** The object, for use inside `call`. */
  get object(): T {
    if (!this.#object) throw new UsageError("the file is closed");
    if (this.#generation !== generation) {
      if (!this.#remake) throw new InternalError("the WebAssembly module stopped while this file was in use");
      this.#object = this.#remake();
      this.#generation = generation;
    }
    return this.#object;
  }

  use<R>(work: (object: T) => R): R {
    return call(() => work(this.object));
  }

  /** Gives this handle to `work`, and frees it afterwards. */
  during<R>(work: (handle: this) => R): R {
    try {
      return work(this);
    } finally {
      this.free();
    }
  }

  free(): void {
    const object = this.#object;
    this.#object = undefined;
    if (object && this.#generation === generation) {
      call(() => {
        object.free();
      });
    }
  }
}
