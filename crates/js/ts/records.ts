/** Records, such as database fields, and blind indexes. */

import * as check from "./arguments.js";
import type { AssociatedData, Bytes } from "./arguments.js";
import type { Output } from "./coder.js";
import * as wasm from "./generated/wasm.js";
import { keyringOf } from "./handles.js";
import { Key, type Keyring } from "./keys.js";
import { Handle, call } from "./native.js";
import { formOf, type Form, type ValueIn, type ValueOut, type ValueType } from "./values.js";

export interface RecordOptions<T extends ValueType> {
  /** The default is `"bytes"`. It is not stored, and a record opens as no other type. */
  type?: T | undefined;
  /** Hides the length: pads by at least one byte to a multiple of this, which is from 1 to 65,536. */
  padTo?: number | undefined;
}

/** The text form of a record, which starts with `swr1.` and needs no quoting. */
export function recordToText(record: Bytes): string {
  const bytes = check.bytes("the record", record);
  return call(() => wasm.record_to_text(bytes));
}

export function recordFromText(text: string): Output {
  check.string("the text", text);
  return call(() => wasm.record_from_text(text)) as Output;
}

function recordOf(record: Bytes | string): Uint8Array {
  return typeof record === "string" ? recordFromText(record) : check.bytes("the record", record);
}

// Only TypeScript keeps callers from a private constructor. These keep the others from it.
const RANDOMIZED = Symbol();
const DETERMINISTIC = Symbol();

/** Encrypts and decrypts the values of one purpose, such as `"users.email"`. Make it once and keep it. */
export class Records<T extends ValueType = "bytes"> {
  readonly #handle: Handle<wasm.Records>;
  readonly #form: Form;

  /** Equal values give unrelated records, 52 bytes longer. */
  static randomized<T extends ValueType = "bytes">(
    keyring: Keyring | Key,
    purpose: string | Bytes,
    options?: RecordOptions<T>,
  ): Records<T> {
    return new Records(RANDOMIZED, keyring, purpose, options);
  }

  /** Equal values give equal records, 36 bytes longer, which can be searched and joined. */
  static deterministic<T extends ValueType = "bytes">(
    keyring: Keyring | Key,
    purpose: string | Bytes,
    options?: RecordOptions<T>,
  ): Records<T> {
    return new Records(DETERMINISTIC, keyring, purpose, options);
  }

  private constructor(kind: symbol, keyring: unknown, purpose: unknown, options: unknown) {
    if (kind !== RANDOMIZED && kind !== DETERMINISTIC) {
      throw new TypeError("Records are made by Records.randomized or Records.deterministic");
    }
    const keys = keyringOf("the keyring", keyring);
    const name = check.data("the purpose", purpose).slice();
    const given = check.options(options, ["type", "padTo"]);
    const type = check.optional("type", given.type, check.string) ?? "bytes";
    // The module would take a larger one modulo 2^32.
    const padTo = check.optional("padTo", given.padTo, (...it) => Math.min(check.count(...it), 2 ** 31));
    this.#handle = Handle.lasting(() => new wasm.Records(keys.object, name, kind === DETERMINISTIC, type, padTo));
    this.#form = formOf(type);
  }

  /** Encrypts under the primary key. With the row's id as `associatedData`, the record cannot move to another row. */
  encrypt(value: ValueIn<T>, associatedData?: AssociatedData): Output {
    const [plain, ad] = [this.#form.plain(value), check.associatedData(associatedData)];
    return this.#handle.use((it) => it.seal(ad, plain)) as Output;
  }

  /** Decrypts a record, or its text form, that any key of the keyring made. */
  decrypt(record: Bytes | string, associatedData?: AssociatedData): ValueOut<T> {
    const [bytes, ad] = [recordOf(record), check.associatedData(associatedData)];
    return this.#form.rich(this.#handle.use<unknown>((it) => it.open(ad, bytes))) as ValueOut<T>;
  }

  /** The same value under the primary key, in the form that it came in. */
  reencrypt(record: string, associatedData?: AssociatedData): string;
  reencrypt(record: Bytes, associatedData?: AssociatedData): Output;
  reencrypt(record: Bytes | string, associatedData?: AssociatedData): Output | string {
    const [bytes, ad] = [recordOf(record), check.associatedData(associatedData)];
    const sealed = this.#handle.use((it) => it.reseal(ad, bytes)) as Output;
    return typeof record === "string" ? recordToText(sealed) : sealed;
  }

  /** The deterministic record of `value` under each key, the primary's first: what to search for during a rotation. */
  lookupValues(value: ValueIn<T>, associatedData?: AssociatedData): Output[] {
    const [plain, ad] = [this.#form.plain(value), check.associatedData(associatedData)];
    return this.#handle.use((it) => it.lookup_values(ad, plain)) as Output[];
  }

  /** The id of the key that a record names, if it is long enough to. It is not authenticated. */
  keyId(record: Bytes | string): string | undefined {
    const bytes = recordOf(record);
    return this.#handle.use((it) => it.key_id(bytes));
  }

  /** Whether a record names another key than the primary. */
  needsRotation(record: Bytes | string): boolean {
    const bytes = recordOf(record);
    return this.#handle.use((it) => it.needs_rotation(bytes));
  }
}

/**
 * Gives equal values an equal index of 16 bytes, which a database can search and keep unique. It takes one key that is
 * never rotated. A wrong key gives no error, only no matches.
 */
export class Index<T extends ValueType = "text"> {
  readonly #handle: Handle<wasm.Index>;
  readonly #form: Form;

  /** The default type is `"text"`. */
  constructor(key: Key, purpose: string | Bytes, options?: { type?: T | undefined }) {
    // A keyring's primary changes, and every index with it.
    if (!(key instanceof Key)) throw check.wrongType("the key", "a Key, and no Keyring", key);
    const keys = keyringOf("the key", key);
    const name = check.data("the purpose", purpose).slice();
    const type = check.optional("type", check.options(options, ["type"]).type, check.string) ?? "text";
    this.#handle = Handle.lasting(() => new wasm.Index(keys.object, name, type));
    this.#form = formOf(type);
  }

  of(value: ValueIn<T>): Output {
    const plain = this.#form.plain(value);
    return this.#handle.use((it) => it.of(plain)) as Output;
  }
}
