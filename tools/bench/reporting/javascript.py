"""The npm package under Node.js, and its size."""

import json

from lab import ROOT, WORK, Lab
from page import Blocks, figure, figures, table


def javascript(lab: Lab) -> Blocks:
    lab.build(ROOT / "crates/js/pack", WORK / "npm")
    results = json.loads(lab.output("node", "crates/js/bench.js", lab.rounds(4)))
    seconds = results["seconds"]

    def file(label: str, name: str) -> list[str]:
        ours, peer = seconds[name], seconds[f"age-{name}"]
        ratio = min(theirs / mine for mine, theirs in zip(ours, peer, strict=True))
        return [label, figures(ours), figures(peer), figure(ratio)]

    def call(label: str, name: str) -> list[str]:
        return [label, figures((1e6 * it / results["calls"] for it in seconds[name]), 1), "", ""]

    head = [f"Node.js {results['node']}", "ours", f"`age-encryption` {results['peer']}", "ratio"]
    rows = [
        file("100 MiB as a stream, seconds", "stream"),
        file("100 MiB in one call, seconds", "whole"),
        ["a passphrase at the default cost, seconds", figures(seconds["passphrase"]), "", ""],
        call("a record of 32 bytes, µs", "record"),
        call("a token for 32 bytes, µs", "token"),
    ]
    tarball = max((WORK / "npm").glob("*.tgz"), key=lambda path: path.stat().st_mtime)
    sizes = [figure(size / 1000, 0) for size in (*results["module"], tarball.stat().st_size)]
    size_head = ["", "`sealwright.wasm`", "with gzip", "with Brotli", "the package's tarball"]
    return {
        "javascript": table(head, rows),
        "javascript-size": table(size_head, [["kB", *sizes]]),
    }
