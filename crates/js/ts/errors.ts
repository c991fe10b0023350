/** A cause that a program may want to act on. Messages can be reworded, and these cannot. Later releases may add some. */
export type ErrorCode =
  "not-a-file" | "newer-version" | "damaged" | "no-key-fits" | "wrong-context" | "too-costly" | "untrusted" | "locked";

/** Every error of this package but a `TypeError`. No message holds a key, a passphrase or plaintext. */
export class SealwrightError extends Error {
  override name = "SealwrightError";
  /** The cause, where the class alone does not tell it. */
  declare readonly code?: ErrorCode;
}

/** The input is not authentic, or nothing that was given opens it. */
export class RejectedError extends SealwrightError {
  override name = "RejectedError";
}

/** The input names a key that was not given. Anyone can make such an input. */
export class UnknownKeyError extends RejectedError {
  override name = "UnknownKeyError";
  /** The id of that key, which is not authenticated. */
  readonly keyId: string;

  constructor(message: string, keyId: string) {
    super(message);
    this.keyId = keyId;
  }
}

/** The passphrase of a file, a keyring or an identity is wrong, or the file's context is. */
export class WrongPassphraseError extends RejectedError {
  override name = "WrongPassphraseError";
}

/** The token is authentic, but has expired or is older than `maxAge`. */
export class ExpiredError extends RejectedError {
  override name = "ExpiredError";
}

/** The call asks for something that cannot be done, or a key is unusable. */
export class UsageError extends SealwrightError {
  override name = "UsageError";
}

/** A Blob, a server or the random source failed, or memory ran out. */
export class IoError extends SealwrightError {
  override name = "IoError";
}

/**
 * The WebAssembly module stopped, for want of memory or stack, or through a fault of ours. Streams and open files
 * that were in use fail with this too. Everything else goes on working.
 */
export class InternalError extends SealwrightError {
  override name = "InternalError";
}
