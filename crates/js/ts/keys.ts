import { LOCK, UNLOCK, decryptor, encryptor, type LockOptions, type UnlockOptions } from "./access.js";
import * as check from "./arguments.js";
import type { Bytes } from "./arguments.js";
import { UsageError } from "./errors.js";
import * as wasm from "./generated/wasm.js";
import { identities, keyringOf, keyrings } from "./handles.js";
import { Handle } from "./native.js";

const KEY_LENGTH = 32;

/** The keys of a keyring that `make` gives, one after another. */
function bytesOf(make: () => wasm.Keyring): Uint8Array {
  return Handle.once(make).during((made) => made.use((it) => it.bytes()));
}

/** Puts these keys behind `owner`, and returns their ids. It keeps `bytes`, to outlast a trap. */
function hold(owner: object, bytes: Uint8Array): string[] {
  const handle = Handle.lasting(() => new wasm.Keyring(bytes));
  keyrings.set(owner, handle);
  return handle.use((it) => it.ids());
}

function split(bytes: Uint8Array): Key[] {
  const keys = [];
  for (let at = 0; at < bytes.length; at += KEY_LENGTH) keys.push(Key.fromBytes(bytes.subarray(at, at + KEY_LENGTH)));
  bytes.fill(0);
  return keys;
}

/** A secret key. Printing it or turning it into JSON shows only its id. */
export class Key {
  /** The key's public name, which files, records and tokens carry. */
  readonly id: string;
  /** Keeps any other object from passing for one in TypeScript. */
  declare private readonly isKey: true;

  private constructor(given: Bytes) {
    const bytes = check.view("a key", given);
    if (bytes.length !== KEY_LENGTH) throw new UsageError("a key is 32 bytes");
    this.id = hold(this, bytes.slice()).join();
    Object.freeze(this);
  }

  static generate(): Key {
    const [key] = split(bytesOf(() => wasm.Keyring.generate())) as [Key];
    return key;
  }

  /** Takes 32 uniformly random bytes. A passphrase, padded or hashed, is not a key. */
  static fromBytes(bytes: Bytes): Key {
    return new Key(bytes);
  }

  /** Reads `SEALWRIGHT-KEY-1…`, or a keyring that holds one key. */
  static parse(contents: string | Bytes): Key {
    const { primary, keys } = Keyring.parse(contents);
    if (keys.length > 1) throw new UsageError("this is a keyring of several keys, where one key is wanted");
    return primary;
  }

  /** The secret, as a line of a keyring. */
  toText(): string {
    return keyringOf("this", this).use((it) => it.primary_text());
  }
}

/** A primary key that encrypts, and others that only decrypt. It never changes. */
export class Keyring {
  readonly primary: Key;
  /** Every key, the primary first. */
  readonly keys: readonly Key[];

  /** The first key is the primary. The same key twice counts once. */
  constructor(keys: Iterable<Key>) {
    const given = [...keys];
    const bytes = new Uint8Array(given.length * KEY_LENGTH);
    given.forEach((key, index) => {
      if (!(key instanceof Key)) throw check.wrongType("each key", "a Key", key);
      const own = keyringOf("each key", key).use((it) => it.bytes());
      bytes.set(own, index * KEY_LENGTH);
      own.fill(0);
    });
    hold(this, bytes);
    this.keys = Object.freeze([...new Map(given.map((key) => [key.id, key])).values()]);
    [this.primary] = given as [Key];
    Object.freeze(this);
  }

  static #made(make: () => wasm.Keyring): Keyring {
    return new Keyring(split(bytesOf(make)));
  }

  /** A keyring with one new key. */
  static generate(): Keyring {
    return new Keyring([Key.generate()]);
  }

  /** Reads what a keyring's file holds. Given as bytes, it may also be UTF-16. */
  static parse(contents: string | Bytes): Keyring {
    const bytes = check.data("a keyring", contents);
    return Keyring.#made(() => wasm.Keyring.parse(bytes));
  }

  /** Reads a locked keyring. It refuses a plain one, which anyone could have put in its place. */
  static unlock(contents: string | Bytes, options: UnlockOptions): Keyring {
    const bytes = check.data("a keyring", contents);
    return decryptor(check.options(options, UNLOCK)).during((opens) =>
      Keyring.#made(() => wasm.Keyring.unlock(bytes, opens.object)),
    );
  }

  /** The secrets, as the contents of a keyring's file. */
  toText(): string {
    return keyringOf("this", this).use((it) => it.text());
  }

  /** The same, locked under a passphrase, recipients or both. Each opens it alone. */
  toLockedText(options: LockOptions): string {
    const keyring = keyringOf("this", this);
    return encryptor(check.options(options, LOCK)).during((readers) =>
      keyring.use((it) => it.locked_text(readers.object)),
    );
  }

  /** This keyring with a new primary key. */
  rotated(): Keyring {
    return this.#changed((it) => it.rotated());
  }

  /** This keyring with a new last key, which only decrypts. Promote it once every reader has it. */
  added(): Keyring {
    return this.#changed((it) => it.added());
  }

  /** This keyring with the key `id` as its primary. */
  promoted(id: string): Keyring {
    check.string("an id", id);
    return this.#changed((it) => it.promoted(id));
  }

  /** This keyring without the key `id`, which must not be the primary. */
  retired(id: string): Keyring {
    check.string("an id", id);
    return this.#changed((it) => it.retired(id));
  }

  #changed(change: (keyring: wasm.Keyring) => wasm.Keyring): Keyring {
    const keyring = keyringOf("this", this);
    return Keyring.#made(() => change(keyring.object));
  }
}

/** The secret keys that `age-keygen` or `ssh-keygen` wrote. They open what was encrypted to their recipients. */
export class Identity {
  /** Keeps any other object from passing for one in TypeScript. */
  declare private readonly isIdentity: true;

  private constructor(handle: Handle<wasm.Identity>) {
    if (!(handle instanceof Handle)) throw new TypeError("an Identity is made by Identity.parse");
    identities.set(this, handle);
  }

  /** Reads what an identity's file holds, with its `passphrase` if it has one. */
  static parse(contents: string | Bytes, options?: { passphrase?: string | undefined }): Identity {
    const bytes = check.data("an identity", contents).slice();
    const passphrase = check.optional("passphrase", check.options(options, ["passphrase"]).passphrase, check.text);
    return new Identity(Handle.lasting(() => new wasm.Identity(bytes, passphrase)));
  }
}
