/** Names, sizes and messages, as the page shows them. */

/** Characters that would hide or reorder the text around them. */
const DECEIVING = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
/** File systems take 255 bytes, and a browser adds to a name while it saves. */
const MAX_NAME = 200;

export function visible(text: string): string {
  return text.replace(DECEIVING, "\ufffd");
}

/** One of the package's messages as a sentence. */
export function sentence(message: string): string {
  return `${message.charAt(0).toUpperCase()}${message.slice(1)}.`;
}

export function sizeText(size: number): string {
  const units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
  const power = units.filter((_, index) => index > 0 && size >= 1024 ** index).length;
  const number = (size / 1024 ** power).toLocaleString("en", { maximumFractionDigits: 1 });
  return size === 1 ? "1 byte" : `${number} ${units[power] ?? ""}`;
}

/** A name that can be saved. A long one keeps its extensions. */
function savable(name: string): string {
  const clean = name.replace(DECEIVING, "_");
  const ending = /(\.\w{1,10}){0,3}$/.exec(clean)?.[0] ?? "";
  const stem = clean.slice(0, clean.length - ending.length);
  const { read } = new TextEncoder().encodeInto(stem, new Uint8Array(MAX_NAME - ending.length));
  return stem.slice(0, read) + ending;
}

export function encryptedName(name: string): string {
  return savable(`${name}.swr`);
}

export function decryptedName(name: string): string {
  const stem = /^(.+)\.swr$/is.exec(name)?.[1] ?? `decrypted-${name}`;
  // A second download of a.pdf.swr is called "a.pdf (1).swr".
  return savable(stem.replace(/(\.\w+)( ?\(\d+\))$/, "$2$1"));
}
