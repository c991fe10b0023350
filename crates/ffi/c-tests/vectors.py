"""Rewrites the Flex and InterMAC vectors as fields that fscanf can read.

Usage: vectors.py VECTORS_FOLDER OUTPUT_FOLDER
"""

import json
import sys
from pathlib import Path
from typing import Any


def counted(*fields: str) -> list[str]:
    return [f"{len(field) // 2}:{field}" for field in fields]


def flex(test: dict[str, Any]) -> list[object]:
    mode = {"och": 1, "civ": 2, "robust": 3 if test["stretch"] else 4}[test["mode"]]
    permutation = ["simpira", "sparkle"].index(test["permutation"])
    stretch, tag_len = (test["stretch"], 0) if test["mode"] == "robust" else (0, test["stretch"])
    fields = [test[name] for name in ("key", "setup_ad", "nonce", "ad", "msg", "ct")]
    return [mode, permutation, test["hidden_nonce_len"], stretch, tag_len, *counted(*fields)]


def intermac(test: dict[str, Any]) -> list[object]:
    return [
        ["im-aes128-gcm", "im-chacha-poly"].index(test["cipher"]),
        test["chunk_length"],
        test["initial_counter"],
        len(test["messages"]),
        *counted(test["key"], test["ciphertext"], *test["messages"]),
    ]


for convert in (flex, intermac):
    tests = json.loads(Path(sys.argv[1], f"{convert.__name__}.json").read_text())["tests"]
    with Path(sys.argv[2], f"{convert.__name__}.vectors").open("w") as out:
        print(len(tests), file=out)
        for test in tests:
            print(int(test["result"] == "valid"), *convert(test), file=out)
