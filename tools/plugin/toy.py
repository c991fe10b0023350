#!/usr/bin/env python3
"""An age plugin for tests. It protects nothing: whoever has a recipient can open its files.

    age-plugin-toy --keygen NAME [HABIT...]

prints an identity file, whose first line ends in the recipient. Keys with one NAME open each
other's files. A key's habits say how the plugin behaves when it is given that key:

    touch     shows a message
    pin       asks for a secret, which must be 1234
    serial    asks for public text, which must be 42
    confirm   asks for a yes
    proceed   asks for a yes, and offers no other choice
    escape    shows a message with a terminal's control codes
    grease    sends a command that no client knows
    pq        labels its stanzas as post-quantum
    alone     gives its stanzas a label that no others have
    error     reports that the token is not plugged in
    quote     reports an error that quotes an identity
    mute      reports no error, and exits with status 1 after one
    crash     exits with status 7 without reading its input
    garbage   answers with something that is no stanza
    flood     answers with a line that never ends
    hang      never answers
    wrong     gives a wrong file key
    long      makes stanzas of 100 lines

Each run appends its process id and its state machine to the file that TOY_PLUGIN_LOG names.
"""

import base64
import hashlib
import os
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

ALPHABET = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
GENERATORS = (0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3)


class Stanza(NamedTuple):
    words: list[str]
    body: bytes


class RefusalError(Exception):
    pass


def to_bech32(prefix: str, text: str) -> str:
    bits = "".join(f"{byte:08b}" for byte in text.encode())
    data = [int(bits[i : i + 5].ljust(5, "0"), 2) for i in range(0, len(bits), 5)]
    check = 1
    for value in [*(ord(c) >> 5 for c in prefix), 0, *(ord(c) & 31 for c in prefix), *data] + [
        0
    ] * 6:
        top, check = check >> 25, (check & 0x1FFFFFF) << 5 ^ value
        for i, generator in enumerate(GENERATORS):
            check ^= generator * (top >> i & 1)
    data += [(check ^ 1) >> shift & 31 for shift in range(25, -1, -5)]
    return prefix + "1" + "".join(ALPHABET[value] for value in data)


def from_bech32(key: str) -> str:
    bits = "".join(f"{ALPHABET.index(c):05b}" for c in key.lower().rpartition("1")[2][:-6])
    return bytes(int(bits[i : i + 8], 2) for i in range(0, len(bits) - 7, 8)).decode()


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode().rstrip("=")


def receive() -> Stanza:
    first = sys.stdin.readline()
    if not first.startswith("-> "):
        sys.exit(1)
    body = line = sys.stdin.readline().rstrip("\n")
    while len(line) == 64:
        line = sys.stdin.readline().rstrip("\n")
        body += line
    return Stanza(first.split()[1:], base64.b64decode(body + "=="))


def send(words: str, body: bytes = b"") -> None:
    text = encode(body)
    lines = (text[i : i + 64] for i in range(0, len(text) + 1, 64))
    print(f"-> {words}", *lines, sep="\n", flush=True)


def ask(words: str, body: bytes = b"") -> Stanza:
    send(words, body)
    return receive()


def requests() -> Iterator[Stanza]:
    while (stanza := receive()).words != ["done"]:
        if stanza.words[0].startswith("add-") and "crash" in from_bech32(stanza.words[1]).split():
            sys.exit(7)
        yield stanza


def act(habits: list[str]) -> None:
    if "garbage" in habits:
        print("hello", flush=True)
        sys.exit(0)
    while "flood" in habits:
        print("-> " + "x" * 4096, end="")
    while "hang" in habits:
        time.sleep(1)
    if "error" in habits:
        raise RefusalError("the token is not plugged in")
    if "quote" in habits:
        raise RefusalError("cannot use " + to_bech32("age-plugin-toy-", "a secret of ours").upper())
    if "grease" in habits and ask("dance 1 2", b"!").words != ["unsupported"]:
        raise RefusalError("the client claims to know an unknown command")
    if "touch" in habits:
        ask("msg", b"Touch the token")
    if "escape" in habits:
        ask("msg", b"before\x1b[2Jafter")
    confirm = f"confirm {encode(b'Use it')} {encode(b'Skip it')}"
    if "confirm" in habits and ask(confirm, b"Use the token?").words != ["ok", "yes"]:
        raise RefusalError("not confirmed")
    if "proceed" in habits and ask(f"confirm {encode(b'Go')}", b"Ready?").words != ["ok", "yes"]:
        raise RefusalError("not confirmed")
    if "serial" in habits and ask("request-public", b"Serial number:").body != b"42":
        raise RefusalError("wrong serial number")
    if "pin" in habits and ask("request-secret", b"PIN for the token:").body != b"1234":
        raise RefusalError("wrong PIN")


def mask(name: str, salt: str, file_key: bytes) -> bytes:
    pad = hashlib.sha256(f"{name} {salt}".encode()).digest()
    return bytes(a ^ b for a, b in zip(file_key[:16], pad, strict=False))


def wrap(keys: list[list[str]], stanzas: list[Stanza]) -> None:
    for _, *habits in keys:
        act(habits)
    if any("pq" in key[1:] for key in keys):
        ask("labels postquantum")
    elif any("alone" in key[1:] for key in keys):
        ask(f"labels {os.urandom(8).hex()}")
    file_keys = [stanza.body for stanza in stanzas if stanza.words == ["wrap-file-key"]]
    for index, file_key in enumerate(file_keys):
        for name, *habits in keys:
            salt = os.urandom(8).hex()
            body = mask(name, salt, file_key).ljust(4800 * ("long" in habits))
            ask(f"recipient-stanza {index} toy {name} {salt}", body)


def unwrap(keys: list[list[str]], stanzas: list[Stanza]) -> None:
    opened = set()
    for name, *habits in keys:
        for words, body in stanzas:
            match words:
                case ["recipient-stanza", index, "toy", owner, salt] if owner == name:
                    if index not in opened:
                        act(habits)
                        opened.add(index)
                        ask(f"file-key {index}", mask(name, salt + "?" * ("wrong" in habits), body))


def main() -> None:
    if sys.argv[1:2] == ["--keygen"]:
        key = " ".join(sys.argv[2:])
        print("# recipient:", to_bech32("age1toy", key))
        print(to_bech32("age-plugin-toy-", key).upper())
        return
    machine = sys.argv[1].removeprefix("--age-plugin=")
    if log := os.environ.get("TOY_PLUGIN_LOG"):
        with open(log, "a") as file:
            print(os.getpid(), machine, file=file)
    stanzas = list(requests())
    keys = [from_bech32(words[1]).split() for words, _ in stanzas if words[0].startswith("add-")]
    try:
        {"recipient-v1": wrap, "identity-v1": unwrap}[machine](keys, stanzas)
    except RefusalError as refusal:
        if any("mute" in key[1:] for key in keys):
            send("done")
            sys.exit(1)
        ask("error internal", str(refusal).encode())
    send("done")


if __name__ == "__main__":
    main()
