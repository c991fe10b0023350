/** All that the package offers. Each entry point loads the WebAssembly module in its own way, and exports this. */

export type { DecryptOptions, EncryptOptions, LockOptions, Signer, UnlockOptions } from "./access.js";
export type { AssociatedData, Bytes } from "./arguments.js";
export * from "./errors.js";
export { Identity, Key, Keyring } from "./keys.js";
export { inspect, openFile, type OpenFile, type Slot, type Summary } from "./ranges.js";
export { Index, Records, recordFromText, recordToText, type RecordOptions } from "./records.js";
export type { RequestOptions } from "./sources.js";
export { DecryptionStream, EncryptionStream } from "./streams.js";
export { Tokens, type IssueOptions, type OpenOptions } from "./tokens.js";
export type { ValueIn, ValueOut, ValueType } from "./values.js";
export { decrypt, encrypt } from "./whole.js";
