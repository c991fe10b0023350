/** Does one job, off the page's thread. */

import {
  DecryptionStream,
  EncryptionStream,
  IoError,
  RejectedError,
  UsageError,
  WrongPassphraseError,
  init,
} from "sealwright/manual";
import { UNREADABLE, collect, source } from "./blobs.js";
import { loadKeys } from "./keys.js";
import { Problem, type Job, type Reply, type Work } from "./messages.js";
import { recognise } from "./recognise.js";
import { sentence } from "./text.js";

function reply(message: Reply): void {
  postMessage(message);
}

async function coder({ task, secret, context }: Work): Promise<EncryptionStream | DecryptionStream> {
  if (secret.way === "recipients") return new EncryptionStream({ recipients: secret.recipients, context });
  if (secret.way === "passphrase") {
    const options = { passphrase: secret.passphrase, context };
    return task === "encrypt" ? new EncryptionStream(options) : new DecryptionStream(options);
  }
  const { key, identities } = await loadKeys(secret.files, secret.passphrase);
  if (task === "decrypt") return new DecryptionStream({ key, identities, context });
  if (key.length > 0) return new EncryptionStream({ key, context });
  throw new Problem("This is an age or SSH secret key. To encrypt for it, paste its public key instead.", "keys");
}

async function convert(work: Work): Promise<Blob> {
  let read = 0;
  let reported = 0;
  const output = source(work.file, work.size, (total) => (read = total)).pipeThrough(await coder(work));
  return collect(output, () => {
    if (read > reported) reply({ progress: (reported = read) / work.size });
  });
}

function explain(error: unknown, job: Job): Problem {
  if (error instanceof Problem) return error;
  const message = error instanceof Error ? error.message : String(error);
  if (job.task === "recognise") {
    const isUnreadable = error instanceof IoError && /could not be read|fewer bytes/.test(message);
    return new Problem(isUnreadable ? UNREADABLE : sentence(message));
  }
  if (error instanceof WrongPassphraseError) {
    return new Problem("Wrong passphrase. If the sender gave you a context, check that too.", "passphrase");
  }
  if (error instanceof UsageError) return new Problem(sentence(message), job.secret.way);
  if (error instanceof RejectedError) {
    if (error.code === "no-key-fits") return new Problem(sentence(message), job.secret.way);
    if (error.code === "wrong-context") {
      return new Problem("The key fits, but the context is missing or wrong, or the file is damaged.", "context");
    }
    if (error.code === "damaged") return new Problem(`${sentence(message)} Ask the sender for another copy.`);
  }
  return new Problem(sentence(message));
}

async function perform(job: Job, code: BufferSource): Promise<void> {
  try {
    await init(code);
    reply({ result: job.task === "recognise" ? await recognise(job.file) : await convert(job) });
  } catch (error) {
    const { message, field } = explain(error, job);
    reply({ problem: message, field });
  }
}

onmessage = ({ data }: MessageEvent<{ job: Job; code: BufferSource }>) => void perform(data.job, data.code);
