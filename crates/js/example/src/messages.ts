/** What the page and its worker tell each other. */

/** The ways to lock or open a file. */
export type Way = "passphrase" | "keys" | "recipients";

export type Secret =
  | { way: "passphrase"; passphrase: string }
  | { way: "keys"; files: File[]; passphrase: string }
  | { way: "recipients"; recipients: string };

export interface Work {
  task: "encrypt" | "decrypt";
  file: File;
  /** The size that the user was shown. */
  size: number;
  secret: Secret;
  context: string;
}

export type Job = { task: "recognise"; file: File } | Work;

export type Finding =
  | { kind: "plain" }
  | { kind: "encrypted"; ways: Way[]; keyIds: string[]; takesIdentity: boolean }
  /** It does not open here, yet is unlikely to be meant for encryption. */
  | { kind: "doubtful"; cause: string };

export interface Results {
  recognise: Finding;
  encrypt: Blob;
  decrypt: Blob;
}

/** The id of an input that the user can correct. */
export type Field = "passphrase" | "repeat" | "keys" | "key-passphrase" | "recipients" | "context";

/** A failure in words for the user. With no field, trying the same file again will not help. */
export class Problem extends Error {
  readonly field: Field | undefined;

  constructor(message: string, field?: Field) {
    super(message);
    this.field = field;
  }
}

export type Reply = { progress: number } | { result: Finding | Blob } | { problem: string; field: Field | undefined };
