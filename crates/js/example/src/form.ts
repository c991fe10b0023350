/** The form that asks for a passphrase, key files or recipients. */

import { element, input, part, write } from "./dom.js";
import { Problem, type Field, type Finding, type Secret, type Way } from "./messages.js";

export const form = element("form", HTMLFormElement);
const more = element("more", HTMLDetailsElement);
const WAYS = ["passphrase", "keys", "recipients"] as const;
const PASSPHRASES = ["passphrase", "repeat", "key-passphrase"].map(input);
const SHOWN_IDS = 4;

function chosenWay(): Way {
  return WAYS.find((way) => input(`by-${way}`).checked) ?? "passphrase";
}

function refresh(): void {
  for (const way of WAYS) part(`for-${way}`).hidden = way !== chosenWay();
  for (const field of PASSPHRASES) field.type = input("reveal").checked ? "text" : "password";
}

function keyHint({ keyIds, takesIdentity }: Finding & { kind: "encrypted" }): string {
  const ids = keyIds.slice(0, SHOWN_IDS).join(" or ") + (keyIds.length > SHOWN_IDS ? " or another" : "");
  const kinds = [ids && `a keyring with key ${ids}`, takesIdentity && "your age or SSH secret key"];
  return kinds.filter(Boolean).join(", or ");
}

/** Asks for just what this file needs. */
export function prepare(finding: Finding): void {
  const isEncrypted = finding.kind === "encrypted";
  const ways: readonly Way[] = isEncrypted ? finding.ways : WAYS;
  for (const way of WAYS) {
    part(`offer-${way}`).hidden = !ways.includes(way);
    input(`by-${way}`).checked = way === ways[0];
  }
  part("ways").hidden = ways.length === 1;
  part("for-repeat").hidden = isEncrypted;
  write("ways-title", isEncrypted ? "Open it with" : "Lock it with");
  write("keys-hint", `Choose or drop ${isEncrypted ? keyHint(finding) : "a Sealwright keyring"}.`);
  write(
    "context-hint",
    isEncrypted ? "Only if the sender gave you one." : "Whoever opens the file must type exactly this too.",
  );
  write("submit", isEncrypted ? "Decrypt" : "Encrypt");
  refresh();
}

export function clear(): void {
  form.reset();
  more.open = false;
  part("for-key-passphrase").hidden = true;
}

export function clearPassphrases(): void {
  for (const field of PASSPHRASES) field.value = "";
}

function secret(): Secret | Problem {
  const way = chosenWay();
  if (way === "keys") {
    const files = [...(input("keys").files ?? [])];
    if (files.length === 0) return new Problem("Choose a key file.", way);
    return { way, files, passphrase: input("key-passphrase").value };
  }
  if (way === "recipients") {
    const recipients = element(way, HTMLTextAreaElement).value;
    return recipients.trim() ? { way, recipients } : new Problem("Paste at least one public key.", way);
  }
  const passphrase = input(way).value;
  if (!passphrase) return new Problem("Enter a passphrase.", way);
  if (!part("for-repeat").hidden && input("repeat").value !== passphrase) {
    return new Problem(input("repeat").value ? "The two passphrases differ." : "Type the passphrase again.", "repeat");
  }
  return { way, passphrase };
}

export function read(): { secret: Secret; context: string } | Problem {
  const given = secret();
  return given instanceof Problem ? given : { secret: given, context: input("context").value };
}

export function wantsKeys(): boolean {
  return !form.hidden && chosenWay() === "keys";
}

export function setKeys(files: FileList): void {
  input("keys").files = files;
  input("keys").dispatchEvent(new Event("change", { bubbles: true }));
}

export function focus(field: Field = chosenWay()): void {
  if (field === "key-passphrase") part("for-key-passphrase").hidden = false;
  if (field === "context") more.open = true;
  part(field).focus();
}

form.addEventListener("change", refresh);
input("keys").addEventListener("change", () => {
  input("key-passphrase").value = "";
  part("for-key-passphrase").hidden = true;
});
