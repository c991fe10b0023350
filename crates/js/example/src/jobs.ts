/** Running a job in a worker of its own. Ending the worker cancels at once, and frees its keys and its memory. */

import base64 from "sealwright/sealwright.wasm";
import { Problem, type Job, type Reply, type Results } from "./messages.js";

const text = atob(base64);
const code = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
const script = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));

export function isSupported(): boolean {
  return (
    "Worker" in window && "WebAssembly" in window && "isWellFormed" in String.prototype && WebAssembly.validate(code)
  );
}

export interface Listeners<Result> {
  progress?: (fraction: number) => void;
  done: (result: Result) => void;
  failed: (problem: Problem) => void;
}

/** Returns a function that cancels the job. No listener is called after it. */
export function start<J extends Job>(job: J, on: Listeners<Results[J["task"]]>): () => void {
  const worker = new Worker(script);
  function stop(): void {
    worker.onmessage = worker.onmessageerror = worker.onerror = null;
    worker.terminate();
  }
  worker.onmessage = ({ data }: MessageEvent<Reply>) => {
    if ("progress" in data) {
      on.progress?.(data.progress);
      return;
    }
    stop();
    if ("result" in data) on.done(data.result as Results[J["task"]]);
    else on.failed(new Problem(data.problem, data.field));
  };
  worker.onerror = worker.onmessageerror = () => {
    stop();
    on.failed(new Problem("The browser stopped the work. Save this page, and open it in an up-to-date browser."));
  };
  worker.postMessage({ job, code });
  return stop;
}
