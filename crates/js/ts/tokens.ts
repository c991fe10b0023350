import * as check from "./arguments.js";
import type { AssociatedData, Bytes } from "./arguments.js";
import type { Output } from "./coder.js";
import * as wasm from "./generated/wasm.js";
import { keyringOf } from "./handles.js";
import type { Key, Keyring } from "./keys.js";
import { Handle } from "./native.js";

export interface IssueOptions {
  /** The **seconds** until the token expires, above zero. */
  ttl: number;
  /** It is not stored, and `open` must be given it again. */
  associatedData?: AssociatedData | undefined;
}

export interface OpenOptions {
  /** Also refuses a token that is older than this many **seconds**. */
  maxAge?: number | undefined;
  associatedData?: AssociatedData | undefined;
}

/**
 * Issues and opens the tokens of one purpose, such as `"password reset"`. A token is text that is safe in a URL and a
 * cookie. It can be used any number of times until it expires.
 */
export class Tokens {
  readonly #handle: Handle<wasm.Tokens>;

  /** The primary key issues, and every key opens. Make this once and keep it. */
  constructor(keyring: Keyring | Key, purpose: string | Bytes) {
    const keys = keyringOf("the keyring", keyring);
    const name = check.data("the purpose", purpose).slice();
    this.#handle = Handle.lasting(() => new wasm.Tokens(keys.object, name));
  }

  /** A token for these bytes, or for this text as UTF-8. */
  issue(data: Bytes | string, options: IssueOptions): string {
    const given = check.options(options, ["ttl", "associatedData"]);
    const [ttl, ad] = [check.number("ttl", given.ttl), check.associatedData(given.associatedData)];
    const bytes = check.data("the data", data);
    return this.#handle.use((it) => it.issue(ad, bytes, ttl));
  }

  /** The data of a token that is authentic and has not expired. */
  open(token: string, options?: OpenOptions): Output {
    check.string("the token", token);
    const given = check.options(options, ["maxAge", "associatedData"]);
    const [maxAge, ad] = [
      check.optional("maxAge", given.maxAge, check.number),
      check.associatedData(given.associatedData),
    ];
    return this.#handle.use((it) => it.open(ad, token, maxAge)) as Output;
  }
}
