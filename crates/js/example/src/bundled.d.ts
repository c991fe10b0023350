/** What bundle.js supplies. */

declare const WORKER_SOURCE: string;

declare module "sealwright/sealwright.wasm" {
  const base64: string;
  export default base64;
}
