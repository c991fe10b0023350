/** The page's steps: choose a file, give its secret, wait, save. */

import { element, input, part, write } from "./dom.js";
import { onDrop } from "./drop.js";
import * as fields from "./form.js";
import { isSupported, start } from "./jobs.js";
import { Problem, type Finding, type Work } from "./messages.js";
import { decryptedName, encryptedName, sizeText } from "./text.js";

const STEPS = ["choose", "reading", "form", "working", "done", "doubtful", "failed"] as const;
type Step = (typeof STEPS)[number];

const bar = element("bar", HTMLProgressElement);
const save = element("save", HTMLAnchorElement);

let step: Step = "choose";
let chosen: Pick<Work, "task" | "file" | "size"> | undefined;
let cancel: (() => void) | undefined;
let isUnsaved = false;

function show(next: Step, status = "", problem = ""): void {
  step = next;
  document.body.dataset.step = next;
  for (const id of STEPS) part(id).hidden = id !== next;
  part("chosen").hidden = next === "choose";
  part("another").hidden = next === "choose" || next === "working";
  write("status", status);
  write("problem", problem);
}

/** Forgets the file, its secrets and its result. */
function reset(): void {
  cancel?.();
  URL.revokeObjectURL(save.href);
  save.removeAttribute("href");
  isUnsaved = false;
  chosen = undefined;
  fields.clear();
  show("choose");
}

function fail({ message, field }: Problem): void {
  show(field ? "form" : "failed", "", message);
  if (field) fields.focus(field);
  else part("another").focus();
}

function ask(file: File, finding: Finding): void {
  const isEncrypted = finding.kind === "encrypted";
  chosen = { task: isEncrypted ? "decrypt" : "encrypt", file, size: file.size };
  fields.prepare(finding);
  if (finding.kind === "doubtful") {
    show("doubtful", "", finding.cause);
    part("another").focus();
  } else {
    show("form", isEncrypted ? "This file is encrypted." : "Encrypt this file.");
    fields.focus();
  }
}

function choose(file: File): void {
  reset();
  write("name", file.name);
  write("size", sizeText(file.size));
  show("reading", "Reading…");
  cancel = start(
    { task: "recognise", file },
    {
      done(finding) {
        ask(file, finding);
      },
      failed: fail,
    },
  );
}

function offer({ task, file, context }: Work, result: Blob): void {
  const isEncrypted = task === "encrypt";
  fields.clear();
  save.download = (isEncrypted ? encryptedName : decryptedName)(file.name);
  save.href = URL.createObjectURL(result);
  isUnsaved = true;
  write("result-name", save.download);
  const advice = `Your original is unchanged. To open the result, use this page${context && " and the same context"}.`;
  write("advice", isEncrypted ? advice : "This page does not check who sent the file.");
  show("done", `${isEncrypted ? "Encrypted" : "Decrypted"}, and ready to save.`);
  save.focus();
}

function run(work: Work): void {
  fields.clearPassphrases();
  bar.removeAttribute("value");
  show("working", "Preparing the key…");
  // On the button that cancels, a second Enter would undo the first.
  bar.focus();
  cancel = start(work, {
    progress(fraction) {
      if (!bar.hasAttribute("value")) write("status", work.task === "encrypt" ? "Encrypting…" : "Decrypting…");
      bar.value = fraction;
    },
    done(result) {
      offer(work, result);
    },
    failed: fail,
  });
}

function dropped(files: FileList, hasFolder: boolean): void {
  const [file] = files;
  if (step === "working") write("problem", "Still busy with this file. Wait, or cancel first.");
  else if (hasFolder) write("problem", "That is a folder. Make a zip file of it, and drop that.");
  else if (!file) write("problem", "That is not a file. Save it first, and then drop it here.");
  else if (fields.wantsKeys() && !/\.swr$/i.test(file.name)) fields.setKeys(files);
  else if (files.length > 1) write("problem", "Drop one file at a time, or make a zip file of them.");
  else choose(file);
}

function listen(): void {
  onDrop(dropped);
  part("pick").addEventListener("click", () => {
    input("file").click();
  });
  input("file").addEventListener("change", () => {
    const file = input("file").files?.[0];
    // So that the same file can be chosen again.
    input("file").value = "";
    if (file) choose(file);
  });
  fields.form.addEventListener("change", ({ target }) => {
    if (target instanceof Element && target.matches("[type=radio], [type=file]")) write("problem", "");
  });
  fields.form.addEventListener("submit", (event) => {
    event.preventDefault();
    const given = fields.read();
    if (given instanceof Problem) fail(given);
    else if (chosen && step === "form") run({ ...chosen, ...given });
  });
  part("cancel").addEventListener("click", () => {
    cancel?.();
    show("form", "Cancelled. Nothing was saved.");
    fields.focus();
  });
  part("anyway").addEventListener("click", () => {
    if (chosen) ask(chosen.file, { kind: "plain" });
  });
  part("another").addEventListener("click", () => {
    reset();
    part("pick").focus();
  });
  save.addEventListener("click", () => (isUnsaved = false));
  addEventListener("beforeunload", (event) => {
    if (step === "working" || isUnsaved) event.preventDefault();
  });
  // The back button must not bring back a secret or a result.
  addEventListener("pagehide", reset);
}

// This notice is in the page from the start, since a mail program's preview may remove scripts and ignore <noscript>.
if (isSupported()) {
  part("unsupported").hidden = true;
  listen();
  reset();
} else {
  write("unsupported", "This browser lacks WebAssembly with SIMD, or is too old. Open the page in an up-to-date one.");
}
