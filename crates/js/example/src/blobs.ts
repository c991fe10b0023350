/** Reading a file and storing a result, a piece at a time. */

import { Problem } from "./messages.js";

const PIECE = 4 * 2 ** 20;

export const UNREADABLE = "The file cannot be read. It may be a folder, or was moved or changed. Choose it again.";
const NO_ROOM =
  "The browser has no room for the result. Free some disk space and use a window that is not private, " +
  "or use the sealwright command.";

export async function read(blob: Blob): Promise<Uint8Array> {
  try {
    return new Uint8Array(await blob.arrayBuffer());
  } catch {
    throw new Problem(UNREADABLE);
  }
}

/** Exactly `size` bytes, or an error, so that a file that has changed is never sealed in part. */
export function source(file: File, size: number, onRead: (total: number) => void): ReadableStream<Uint8Array> {
  let at = 0;
  return new ReadableStream({
    async pull(controller) {
      const piece = await read(file.slice(at, at + PIECE));
      if (file.size !== size || piece.length !== Math.min(PIECE, size - at)) throw new Problem(UNREADABLE);
      controller.enqueue(piece);
      onRead((at += piece.length));
      if (at === size) controller.close();
    },
  });
}

/** Making a Blob succeeds even if the browser cannot store it. Only a read tells, and it waits until then. */
async function stored(parts: BlobPart[]): Promise<Blob> {
  try {
    // With any other type, an HTML or SVG result could be opened as a document of this page's origin.
    const blob = new Blob(parts, { type: "application/octet-stream" });
    const last = await blob.slice(-1).arrayBuffer();
    if (last.byteLength === Math.min(1, blob.size)) return blob;
  } catch {
    // Browsers differ in what they throw.
  }
  throw new Problem(NO_ROOM);
}

/** All of a stream in the browser's storage, if it ends without an error. */
export async function collect(stream: ReadableStream<Uint8Array<ArrayBuffer>>, onPart: () => void): Promise<Blob> {
  const blobs: Blob[] = [];
  const pending: BlobPart[] = [];
  let length = 0;
  await stream.pipeTo(
    new WritableStream({
      async write(part) {
        onPart();
        pending.push(part);
        length += part.length;
        if (length < PIECE) return;
        blobs.push(await stored(pending.splice(0)));
        length = 0;
      },
    }),
  );
  return stored([...blobs, ...pending]);
}
