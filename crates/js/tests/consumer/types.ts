// A user's program, which package.test.js type-checks against the installed package.
/* eslint-disable @typescript-eslint/no-unsafe-class-instance-assignment -- The mistakes below are meant. */

import { DecryptionStream, EncryptionStream, Index, Key, Keyring, Records, Tokens, UnknownKeyError } from "sealwright";
import { decrypt, encrypt, inspect, openFile } from "sealwright";
import { init } from "sealwright/manual";

await init(fetch("sealwright.wasm"));
const key = Keyring.generate();
const blob = new Blob([await encrypt("data", { key, mode: "civ", context: undefined })]);
const stream = blob.stream().pipeThrough(new DecryptionStream({ key })).pipeThrough(new EncryptionStream({ key }));
const file = await openFile(blob, { key, request: { headers: { a: "b" } } });
const numbers = Records.randomized(key, "purpose", { type: "list[int]" });
const texts = new Index(key.primary, "purpose");

export const responses = [new Response(stream), new Response(file.stream()), new Response(await file.read(1))];
export const list = numbers.decrypt(numbers.encrypt([1, 2n, null], 7)) satisfies (bigint | null)[];
export const text = numbers.reencrypt("swr1.") satisfies string;
export const ids: string[] = (await inspect(blob)).slots.flatMap((slot) => (slot.type === "key" ? [slot.id] : []));
export const idOf = (error: unknown): string | false => error instanceof UnknownKeyError && error.keyId;

// @ts-expect-error A list of integers holds no text.
numbers.encrypt(["1"]);
// @ts-expect-error Null is no associated data.
numbers.encrypt([], null);
// @ts-expect-error The default type is bytes.
Records.randomized(key, "purpose").encrypt("text");
// @ts-expect-error There is no such type.
Records.randomized(key, "purpose", { type: "integer" });
// @ts-expect-error The default type of an index is text.
texts.of(1);
// @ts-expect-error An index takes no keyring.
new Index(key, "purpose");
// @ts-expect-error A key's text is no key.
await encrypt("data", { key: Key.generate().toText() });
// @ts-expect-error An object with an id is no key.
await encrypt("data", { key: { id: "", toText: () => "" } });
// @ts-expect-error A key is no identity.
await decrypt("", { identities: key });
// @ts-expect-error The option is `signers`.
await decrypt("", { key, signer: "" });
// @ts-expect-error A token must expire.
new Tokens(key, "purpose").issue("data", {});
// @ts-expect-error An address is no code.
await init("sealwright.wasm");
