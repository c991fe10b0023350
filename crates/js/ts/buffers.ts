import type { Output } from "./coder.js";
import { IoError } from "./errors.js";

export function allocate(length: number): Output {
  try {
    return new Uint8Array(length);
  } catch (cause) {
    throw new IoError(`out of memory for ${length} bytes; use a stream`, { cause });
  }
}

export function join(parts: readonly Uint8Array[]): Output {
  const whole = allocate(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}
