"""Reads a crate's modules, all but those of its tests, and the paths that they name."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tokens import Token, past_group, tokenize

Name = tuple[str, ...]

_ONLY_IN_TESTS = re.compile(r'cfg\((test|all\(([\w="]+,)*test(,.*)?\))\)')


class Mention(NamedTuple):
    """A path as written, in a `use` or inline. A lone word counts only in a `use`."""

    path: Name
    line: int


@dataclass
class Module:
    name: Name
    file: Path
    line: int = 1
    mentions: list[Mention] = field(default_factory=list)
    imports: dict[str, Name] = field(default_factory=dict)
    unsafe: list[int] = field(default_factory=list)
    unfollowed: list[int] = field(default_factory=list)
    """The lines that bring in source which this reader does not find."""


class Crate:
    def __init__(self, folder: Path) -> None:
        self.modules: dict[Name, Module] = {}
        source = folder / "src"
        self._read((), source / ("lib.rs" if (source / "lib.rs").exists() else "main.rs"), source)

    def resolve(self, module: Name, path: Name, through: set[Name]) -> Name:
        """Spell `path` from the crate's root, as `("crate", ...)`, or from another crate's name.

        It sees through the imports of `module`, and the re-exports of the modules in `through`.
        """
        head, rest = path[0], path[1:]
        imported = self.modules[module].imports.get(head)
        if head == "crate":
            module = ()
        elif head in ("self", "super") or (*module, head) in self.modules:
            rest = path
        elif imported and imported[0] != head:
            return self.resolve(module, imported + rest, through)
        else:
            return path
        for index, step in enumerate(rest):
            if step == "super":
                module = module[:-1]
            elif (*module, step) in self.modules:
                module = (*module, step)
            elif module in through and (imported := self.modules[module].imports.get(step)):
                return self.resolve(module, imported + rest[index + 1 :], through)
            elif step != "self":
                return ("crate", *module, *rest[index:])
        return ("crate", *module)

    def _read(self, name: Name, file: Path, folder: Path) -> None:
        self._scan(Module(name, file), tokenize(file.read_text(encoding="utf-8")), folder)

    def _scan(self, module: Module, tokens: list[Token], folder: Path) -> None:
        """Fill in `module`, whose children's files are in `folder`."""
        self.modules[module.name] = module
        texts = [token.text for token in tokens] + [""] * 3
        at, for_tests = 0, False
        while at < len(tokens):
            (text, line), following = tokens[at], texts[at + 1]
            if text == "#" and following == "[":
                end = past_group(texts, at + 1)
                attribute = "".join(texts[at + 2 : end - 1])
                for_tests |= bool(_ONLY_IN_TESTS.fullmatch(attribute))
                if re.match(r"(cfg_attr\(.*,)?path=", attribute):
                    module.unfollowed.append(line)
                self._scan(module, tokens[at + 2 : end - 1], folder)
                at = end
                continue
            if text == "pub":
                limited = following == "(" and (texts[at + 2] == "in" or texts[at + 3] == ")")
                at = past_group(texts, at + 1) if limited else at + 1
                continue
            if text == "mod" and texts[at + 2] in (";", "{"):
                end = past_group(texts, at + 2)
                if not for_tests:
                    self._enter(module, tokens[at + 1 : end], folder)
                at = end
            elif text == "use" and following != "<":
                at = _read_use(module, tokens, texts, at + 1, ())
            elif text.isidentifier() and following == "::":
                path, at = _read_path(texts, at)
                module.mentions.append(Mention(path, line))
            else:
                if text == "unsafe":
                    module.unsafe.append(line)
                if (text, following) == ("include", "!"):
                    module.unfollowed.append(line)
                at += 1
            for_tests = False

    def _enter(self, parent: Module, tokens: list[Token], folder: Path) -> None:
        """Read a child from what follows `mod`: its name, and `;` or its body."""
        child, line = tokens[0]
        name, inner = (*parent.name, child), folder / child
        files = [file for file in (folder / f"{child}.rs", inner / "mod.rs") if file.exists()]
        if tokens[1].text == "{":
            # Two `cfg`s may each define it.
            module = self.modules.get(name) or Module(name, parent.file, line)
            self._scan(module, tokens[2:-1], inner)
        elif files:
            self._read(name, files[0], inner)
        else:
            parent.unfollowed.append(line)


def _read_path(texts: list[str], at: int) -> tuple[Name, int]:
    """Return the words of `a::b::c`, and the index after the last."""
    start = at
    while texts[at + 1] == "::" and (texts[at + 2].isidentifier() or texts[at + 2] == "*"):
        at += 2
    return tuple(texts[start : at + 1 : 2]), at + 1


def _read_use(module: Module, tokens: list[Token], texts: list[str], at: int, prefix: Name) -> int:
    """Note each leaf of the tree of imports at `at`, and return the index after the tree."""
    at += texts[at] in ("::", "$")
    if texts[at] == "{":
        end = past_group(texts, at) - 1
        while at < end - 1:
            at = _read_use(module, tokens, texts, at + 1, prefix)
        return end + 1
    line = tokens[at].line
    path, at = _read_path(texts, at)
    path = prefix + path
    if texts[at] == "::":
        return _read_use(module, tokens, texts, at + 1, path)
    if path[1:] and path[-1] == "self":
        path = path[:-1]
    alias, at = (texts[at + 1], at + 2) if texts[at] == "as" else (path[-1], at)
    module.mentions.append(Mention(path, line))
    if alias != "*":
        module.imports[alias] = path
    return at
