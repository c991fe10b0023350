import { visible } from "./text.js";

export function element<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${id}`);
  return found;
}

export const part = (id: string): HTMLElement => element(id, HTMLElement);
export const input = (id: string): HTMLInputElement => element(id, HTMLInputElement);

/** The only way that text gets into the page. */
export function write(id: string, text: string): void {
  part(id).textContent = visible(text);
}
