// The tests' side of the file server in server.js.

import { isNode } from "./helpers.js";

const origin = isNode ? await (await import("./server.js")).startServer() : location.origin;

/** Puts a file on the server. */
export async function host(bytes, manner = "right") {
  const path = `/files/${crypto.randomUUID()}`;
  const url = origin + path;
  const log = async (until) => (await fetch(`${url}/log?${until}`, { cache: "no-store" })).json();
  const hosted = {
    url,
    path,
    replace: (body) => fetch(url, { method: "PUT", body }),
    behave: (how) => fetch(`${url}?${how}`, { method: "POST" }),
    /** The requests since the last call, once none is open. It never returns if one is left open. */
    requests: () => log("ended"),
    whenAsked: () => log("open"),
  };
  await hosted.behave(manner);
  const { headers } = await hosted.replace(bytes);
  return { ...hosted, atOtherOrigin: headers.get("x-other-origin") + path };
}
