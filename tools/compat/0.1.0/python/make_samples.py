"""Made ../samples, once, with the command and the Python package of release 0.1.0.

Usage: make_samples.py NEW_FOLDER POST_QUANTUM_IDENTITY, with that `sealwright` on the PATH. The
identity is a file as `age-keygen -pq` writes it. Every key is made up, and protects nothing.
"""

import itertools
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy
import pyarrow
from terminal import run_typing

import sealwright
from sealwright import Keyring, PassphraseCost, Records
from sealwright._native import Handshake

MADE_UP = "Made up for tests. It protects nothing."
PASSPHRASE = "made-up caf\u00e9 passphrase "
CONTEXT = "backups/m\u00f6nday"
KEYRING = "keys/rotated.keys"


def plaintext(length: int) -> bytes:
    """What `seq 99999 | head -c LENGTH` prints."""
    return "".join(f"{n}\n" for n in range(1, length + 1)).encode()[:length]


def run(*command: str, data: bytes = b"") -> bytes:
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def make_keys(post_quantum: str) -> None:
    def write(name: str, text: str) -> None:
        Path("keys", name).write_text(f"# {MADE_UP}\n{text}")

    write("first.keys", run("sealwright", "keygen", "-o", "-").decode())
    write("other.keys", Keyring.generate().to_text())
    Path(KEYRING).write_bytes(Path("keys/first.keys").read_bytes())
    for _ in range(2):
        run("sealwright", "rotate", KEYRING)
    # The same keyring, as editors and shells on other systems store it.
    text = Path(KEYRING).read_text()
    Path("keys/utf-16.keys").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    Path("keys/lower-case.keys").write_bytes(text.lower().replace("\n", " \r").encode("utf-8-sig"))
    keys = Keyring.load(KEYRING).keys
    write("rotated.txt", "".join(f"{k.id} {k.expose_bytes().hex()} {k.to_text()}\n" for k in keys))

    for name, identity in ("x25519", run("age-keygen").decode()), ("post-quantum", post_quantum):
        write(name, identity)
        write(f"{name}.pub", identity.split("# public key: ")[1].split()[0] + "\n")
    for name, kind, lock in (
        ("ssh-ed25519", ["ed25519"], ""),
        ("ssh-rsa", ["rsa", "-b", "2048"], ""),
        ("ssh-locked", ["ed25519", "-a", "1"], "made-up lock"),
    ):
        run("ssh-keygen", "-q", "-t", *kind, "-N", lock, "-C", MADE_UP, "-f", f"keys/{name}")
    Path("keys/passphrase").write_text(PASSPHRASE + "\n")


def make_files() -> None:
    rows = []

    def note(name: str, length: int, openers: tuple[str, ...], context: str) -> None:
        for opener in openers:
            kind = "key" if ".keys" in opener else opener if opener == "passphrase" else "identity"
            rows.append(f"files/{name}.swr {length} {kind} keys/{opener} {context or '-'}\n")

    def by_command(name: str, length: int, options: str, *openers: str, context: str = "") -> None:
        output = ("--context", context, "-o", f"files/{name}.swr")
        run("sealwright", "encrypt", *options.split(), *output, data=plaintext(length))
        note(name, length, openers, context)

    def by_python(name: str, length: int, *openers: str, **options: Any) -> None:
        with sealwright.open(f"files/{name}.swr", "xb", **options) as file:
            file.write(plaintext(length))
        note(name, length, openers, options.get("context", ""))

    for settings in itertools.product(
        ("och", "civ"), ("simpira", "sparkle"), ("", "pad"), ("", "armor"), ("", "context")
    ):
        mode, permutation, pad, armor, context = settings
        flags = "".join(f" --{flag}" for flag in (pad, armor) if flag)
        options = f"-k {KEYRING} --mode {mode} --permutation {permutation}{flags}"
        name = "-".join(filter(None, settings))
        by_command(name, 100, options, "rotated.keys", context=context and CONTEXT)
    by_command("empty", 0, f"-k {KEYRING}", "rotated.keys", "utf-16.keys", "lower-case.keys")
    by_command("empty-pad", 0, f"-k {KEYRING} --pad", "rotated.keys")
    by_command("two-chunks", 65600, f"-k {KEYRING}", "rotated.keys")
    by_command("retired-key", 100, "-k keys/first.keys", "first.keys", "rotated.keys")
    by_command("passphrase", 100, "--passphrase-file keys/passphrase", "passphrase")
    identities = ("x25519", "post-quantum", "ssh-ed25519", "ssh-rsa")
    for name in identities:
        by_command(name, 100, f"-R keys/{name}.pub", name)
    by_command("ssh-locked", 100, "-R keys/ssh-locked.pub")
    for verb in "rewrap", "rekey":
        by_command(verb, 100, "-k keys/first.keys", "other.keys", context=CONTEXT)
        keys = ("-k", KEYRING, "--to-key", "keys/other.keys", "--context", CONTEXT)
        run("sealwright", verb, *keys, f"files/{verb}.swr")

    keyring = Keyring.load(KEYRING)
    for scheme, permutation in itertools.product(("och", "civ"), ("simpira", "sparkle")):
        layout = {"scheme": scheme, "permutation": permutation, "chunk_size": 4096}
        by_python(f"chunks-{scheme}-{permutation}", 4200, "rotated.keys", key=keyring, **layout)
    by_python("full-chunks", 8192, "rotated.keys", key=keyring, chunk_size=4096)
    by_python("padding-fills-a-chunk", 8150, "rotated.keys", key=keyring, chunk_size=4096, pad=True)
    by_python("largest-chunk", 100, "rotated.keys", key=keyring, chunk_size=1 << 20)
    by_python(
        "every-slot",
        100,
        *("rotated.keys", "other.keys", "passphrase", *identities),
        key=[keyring, Keyring.load("keys/other.keys")],
        passphrase=PASSPHRASE,
        passphrase_cost=PassphraseCost(64, 2, 3),
        recipients=[Path(f"keys/{name}.pub").read_text() for name in identities],
        context=CONTEXT,
    )
    Path("files.txt").write_text("".join(rows))


def make_passphrase_files() -> None:
    """Each NAME.swr has beside it the bytes that were given, and NAME starts with the way."""
    inputs = {
        "variable-line-feed": b"made-up passphrase\n",
        "variable-two-lines": b"made-up\r\npassphrase\r\n",
        "file-binary": b"k\n\x9c\xfe\x00\x21\xb3\xc7\x08\xe1\xd4\x85\x00\xff",
        "file-two-lines": b"made-up passphrase\r\nand a note\r\n",
        "file-utf-16": "made-up cafe\u0301\r\n".encode("utf-16"),
        "descriptor-binary": b"q\r\x00\xf8\x91\x07\xaa\xfe",
        "prompt-utf-8": "made-up caf\u00e9".encode(),
        "prompt-tab": b"made-up\tpassphrase",
        "prompt-euc-jp": "あいうえおか".encode("euc-jp"),
        "prompt-latin-1": "made-up caf\u00e9 cr\u00e8me 25\u00b0".encode("latin-1"),
        "prompt-edited": b"wrong\x15made-up wrong\x17pass\x1b[Dx\x7f\x01phrase",
    }
    plain = Path("plain")
    plain.write_bytes(plaintext(100))
    for name, given in inputs.items():
        source = Path(f"passphrases/{name}.input")
        source.write_bytes(given)
        encrypt: list[str | Path] = [
            "sealwright",
            "encrypt",
            "-o",
            source.with_suffix(".swr"),
            plain,
        ]
        way = name.split("-")[0]
        if way == "prompt":
            assert run_typing([*encrypt, "-p"], given, given) == 0
        else:
            options = {
                "variable": ["--passphrase-env", "GIVEN"],
                "file": ["--passphrase-file", str(source)],
                "descriptor": ["--passphrase-fd", "0"],
            }[way]
            variable = {"GIVEN": given.decode()} if way == "variable" else {}
            subprocess.run([*encrypt, *options], input=given, env=os.environ | variable, check=True)
    plain.unlink()


def make_records() -> None:
    rows = []
    for name in "first", "rotated":
        keyring = Keyring.load(f"keys/{name}.keys")
        kinds = {
            "randomized": Records.randomized(keyring, "users.email"),
            "deterministic": Records.deterministic(keyring, "users.email"),
        }
        if name == "first":
            for stretch in 1, 16, 32:
                kinds[f"compact-{stretch}"] = Records.compact(
                    keyring.primary, "users.email", stretch
                )
            kinds["compact-0"] = Records.compact_unauthenticated(keyring.primary, "users.email")
        for (kind, records), (length, row) in itertools.product(
            kinds.items(), ((0, ""), (5, "row-7"), (64, ""), (200, "row-8"))
        ):
            record = records.encrypt(plaintext(length), row.encode()).hex()
            rows.append(f"{kind} keys/{name}.keys {length} {row or '-'} {record or '-'}\n")
    Path("records.txt").write_text("".join(rows))

    # The release takes the whole array as one byte string, the same for every row.
    column = Records.randomized(Keyring.load(KEYRING), "pets.name").encrypt_column(
        pyarrow.array(["ant", "bee", "cat"]), numpy.array([11, 12, 13], dtype="<i8")
    )
    Path("array-records.txt").write_text("".join(f"{r.hex()}\n" for r in column.to_pylist()))


def make_channels() -> None:
    key = Keyring.load(KEYRING).primary
    for cipher, (name, chunk_size, rekey_interval) in itertools.product(
        ("im-aes128-gcm", "im-chacha-poly"), (("1024", None, None), ("16", 16, 66))
    ):
        sides = {
            role: Handshake(
                key, role, cipher=cipher, chunk_size=chunk_size, rekey_interval=rekey_interval
            )
            for role in ("initiator", "responder")
        }
        hellos = {role: side.hello for role, side in sides.items()}
        for role, peer in itertools.permutations(sides):
            sealer, _ = sides[role].finish(hellos[peer])
            sealed = [sealer.seal(plaintext(length)) for length in (0, 15, 1100, 2)]
            wire = b"".join([hellos[role], *sealed, sealer.close()])
            Path(f"channels/{cipher}-{name}.{role}").write_bytes(wire)


def main() -> None:
    folder, post_quantum = Path(sys.argv[1]), Path(sys.argv[2]).read_text()
    assert sealwright.__version__ == "0.1.0"
    assert run("sealwright", "--version").startswith(b"sealwright 0.1.0 ")
    folder.mkdir()
    os.chdir(folder)
    for name in "channels", "files", "keys", "passphrases":
        os.mkdir(name)
    Path("keys/README").write_text(
        "Every key and passphrase here is made up, and protects nothing.\n"
    )
    make_keys(post_quantum)
    make_files()
    make_passphrase_files()
    make_records()
    make_channels()


if __name__ == "__main__":
    main()
