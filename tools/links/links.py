"""Checks that every relative link and anchor in the tracked Markdown resolves.

A target must be tracked too, since a clone has nothing else. An anchor in a Markdown file must be
one that GitHub makes of a heading. Links with a scheme or a host are not followed, and neither are
those in raw HTML.

    python3 tools/links/links.py [REPOSITORY]
"""

import posixpath
import subprocess
import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
TARGET_ATTRIBUTE = {"link_open": "href", "image": "src"}


@dataclass(frozen=True)
class Page:
    anchors: set[str]
    links: list[tuple[int, str]]
    """The first line of each link's paragraph or row, and its target."""


def slug(heading: list[Token]) -> str:
    text = "".join(part.content for part in heading if part.type in ("text", "code_inline"))
    kept = (c for c in text.lower() if c in " -_" or unicodedata.category(c)[0] in "LMN")
    return "".join(kept).replace(" ", "-")


def parse(text: str) -> Page:
    page, line, in_heading = Page(set(), []), 1, False
    for token in PARSER.parse(text):
        line = token.map[0] + 1 if token.map else line
        parts = token.children or []
        if in_heading:
            anchor = first = slug(parts)
            repeats = 0
            while anchor in page.anchors:
                repeats += 1
                anchor = f"{first}-{repeats}"
            page.anchors.add(anchor)
        in_heading = token.type == "heading_open"
        for part in parts:
            if attribute := TARGET_ATTRIBUTE.get(part.type):
                page.links.append((line, str(part.attrs[attribute])))
    return page


def tracked_files(root: Path) -> set[str]:
    listed = subprocess.run(["git", "ls-files", "-z"], cwd=root, check=True, stdout=subprocess.PIPE)
    names = listed.stdout.decode(errors="surrogateescape").split("\0")
    return {name for name in names if name and (root / name).exists()}


def faults(root: Path) -> Iterator[str]:
    files = tracked_files(root)
    folders = {str(folder) for name in files for folder in PurePosixPath(name).parents}
    pages = {
        name: parse((root / name).read_text(encoding="utf-8-sig"))
        for name in sorted(files)
        if name.endswith(".md")
    }
    if not pages:
        yield "no Markdown file is tracked"
    for name, page in pages.items():
        for line, link in page.links:
            url = urlsplit(link)
            if url.scheme or url.netloc:
                continue
            path, anchor = unquote(url.path), unquote(url.fragment)
            target = posixpath.normpath(posixpath.join(posixpath.dirname(name), path))
            target = target if path else name
            if target not in files and target not in folders:
                yield f"{name}:{line}: {link}: {target} is not a tracked file or folder"
            elif anchor and target in pages and anchor not in pages[target].anchors:
                yield f"{name}:{line}: {link}: {target} has no such heading"


def main(arguments: list[str]) -> int:
    found = list(faults(Path(arguments[0]) if arguments else Path(__file__).parents[2]))
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
