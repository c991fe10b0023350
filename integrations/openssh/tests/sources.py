"""Tests of `unpack`, on source packages of a few lines."""

import io
import subprocess
import tarfile
import tempfile
from pathlib import Path

from rig import Rig

UNPACK = Path(__file__).resolve().parent.parent / "unpack"
DEBIANS_OWN = "debian-config.patch"


def change(file: str, old: str, new: str) -> str:
    return f"--- a/{file}\n+++ b/{file}\n@@ -1 +1 @@\n-{old}\n+{new}\n"


def archive(path: Path, files: dict[str, str]) -> Path:
    with tarfile.open(path, "w") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return path


def unpack(rig: Rig, fix: str, signed: bool = False) -> tuple[Path, str]:
    """Gives the tree and the messages, for a package with one patch of Debian's own and a fix."""
    home = Path(tempfile.mkdtemp(dir=rig.folder))
    release = {"ssh/configure.ac": "", "ssh/config": "strict\n", "ssh/code": "flawed\n"}
    packaging = {
        "debian/patches/series": f"# a comment\n{DEBIANS_OWN}\nany-name.patch\n",
        f"debian/patches/{DEBIANS_OWN}": change("config", "strict", "lax"),
        "debian/patches/any-name.patch": fix,
        "debian/upstream/signing-key.asc": "AAAA\n",
    }
    if signed:
        (home / "orig.tar.asc").write_text("not a signature")
    archives = archive(home / "orig.tar", release), archive(home / "debian.tar", packaging)
    done = subprocess.run(
        [UNPACK, *archives, home / "tree"], capture_output=True, text=True, check=False
    )
    assert (done.returncode == 0) == (home / "tree").exists(), done.stderr
    return home / "tree", done.stderr


def debians_fixes_come_without_its_defaults(rig: Rig) -> None:
    tree, _ = unpack(rig, change("code", "flawed", "fixed"))
    assert (tree / "code").read_text() == "fixed\n"
    assert (tree / "config").read_text() == "strict\n"


def a_fix_brings_the_patches_that_it_needs(rig: Rig) -> None:
    tree, said = unpack(rig, change("config", "lax", "lax and fixed"))
    assert (tree / "config").read_text() == "lax and fixed\n"
    assert "change some defaults" in said


def no_fix_is_left_out(rig: Rig) -> None:
    tree, said = unpack(rig, change("code", "something else", "fixed"))
    assert not tree.exists()
    assert "patches do not apply" in said


def a_bad_signature_is_refused(rig: Rig) -> None:
    tree, said = unpack(rig, change("code", "flawed", "fixed"), signed=True)
    assert not tree.exists(), f"this test needs the package gpgv: {said}"
    assert "does not have its authors' signature" in said


TESTS = (
    debians_fixes_come_without_its_defaults,
    a_fix_brings_the_patches_that_it_needs,
    no_fix_is_left_out,
    a_bad_signature_is_refused,
)
