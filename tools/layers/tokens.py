"""Cuts Rust source into tokens, without its comments and literals."""

import re
from typing import NamedTuple

_TOKEN = re.compile(
    r"""
      (?P<blank> \s+ | //[^\n]* )
    | (?P<comment> /\* )
    | (?P<literal>
          [bc]?r(?P<hashes>\#*)".*?"(?P=hashes)
        | [bc]?"(?:\\.|[^"\\])*"
        | b?'(?:\\.[^']*|[^'\\])'
      )
    | (?:r\#)?(?P<word> \w+ )
    | (?P<mark> :: | . )
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


class Token(NamedTuple):
    text: str
    """A word or a mark. Every string and character is one double quote."""
    line: int


def tokenize(source: str) -> list[Token]:
    tokens, at, line = [], 0, 1
    while match := _TOKEN.match(source, at):
        end = _comment_end(source, at) if match["comment"] else match.end()
        if text := ('"' if match["literal"] else match["word"] or match["mark"]):
            tokens.append(Token(text, line))
        line += source.count("\n", at, end)
        at = end
    return tokens


def _comment_end(source: str, start: int) -> int:
    depth = 0
    for edge in _COMMENT_EDGE.finditer(source, start):
        depth += 1 if edge[0] == "/*" else -1
        if depth == 0:
            return edge.end()
    return len(source)


def past_group(texts: list[str], start: int) -> int:
    """Return the index after the bracket that closes the one at `start`."""
    depth = 0
    for index in range(start, len(texts)):
        depth += _DEPTH.get(texts[index], 0)
        if depth == 0:
            return index + 1
    return len(texts)
