/** The module's objects behind keys, keyrings and identities, where no caller, logger or serialiser finds them. */

import { wrongType } from "./arguments.js";
import type * as wasm from "./generated/wasm.js";
import type { Handle } from "./native.js";

/** A key is a keyring that holds it alone. */
export const keyrings = new WeakMap<object, Handle<wasm.Keyring>>();
export const identities = new WeakMap<object, Handle<wasm.Identity>>();

export function keyringOf(name: string, value: unknown): Handle<wasm.Keyring> {
  const handle = keyrings.get(value as object);
  if (!handle) throw wrongType(name, "a Keyring or a Key", value);
  return handle;
}

export function identityOf(name: string, value: unknown): Handle<wasm.Identity> {
  const handle = identities.get(value as object);
  if (!handle) throw wrongType(name, "an Identity", value);
  return handle;
}
