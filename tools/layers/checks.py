"""Holds a tree against the rules. Each check yields one line for each fault."""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import rules
from modules import Crate, Module


def faults(top: Path) -> list[str]:
    """Return every fault of the repository at `top`."""
    crates = {folder: Crate(top / folder) for folder in rules.CRATES}
    found = [*_dependencies(top), *_platform(top, crates[rules.LIBRARY.crate])]
    for crate in crates.values():
        found += _source(top, crate)
    for stack in rules.STACKS:
        found += _layers(top, crates[stack.crate], stack)
    return found


def _place(top: Path, module: Module, line: int) -> str:
    return f"{module.file.relative_to(top).as_posix()}:{line}"


def _dependencies(top: Path) -> Iterator[str]:
    for manifest in sorted(top.glob("crates/*/Cargo.toml")):
        if (folder := f"crates/{manifest.parent.name}") not in rules.CRATES:
            yield f"{folder}/Cargo.toml: the crate is in no layer"
    shared = _manifest(top)["workspace"].get("dependencies", {})
    names = {_manifest(top / folder)["package"]["name"]: folder for folder in rules.CRATES}
    for folder, allowed in rules.CRATES.items():
        for section, name, entry in _entries(_manifest(top / folder)):
            base = folder
            if entry.get("workspace"):
                base, entry = "", _table(shared[name])
            used = names.get(entry.get("package", name))
            if "path" in entry:
                used = Path(os.path.normpath(Path(base, entry["path"]))).as_posix()
            for_tests = section == "dev-dependencies" and used == rules.REFERENCE
            if used and used not in allowed and not for_tests:
                yield f"{folder}/Cargo.toml: {folder} may not depend on {used}"


def _manifest(folder: Path) -> dict[str, Any]:
    return tomllib.loads((folder / "Cargo.toml").read_text(encoding="utf-8"))


def _table(entry: str | dict[str, Any]) -> dict[str, Any]:
    return {"version": entry} if isinstance(entry, str) else entry


def _entries(manifest: dict[str, Any]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for table in (manifest, *manifest.get("target", {}).values()):
        for section in ("dependencies", "build-dependencies", "dev-dependencies"):
            for name, entry in table.get(section, {}).items():
                yield section, name, _table(entry)


def _source(top: Path, crate: Crate) -> Iterator[str]:
    for module in crate.modules.values():
        for line in module.unfollowed:
            yield f"{_place(top, module, line)}: source that is not where its module is"
        for line in module.unsafe:
            if not (place := _place(top, module, line)).startswith(rules.UNSAFE):
                yield f"{place}: unsafe is not allowed here"


def _platform(top: Path, crate: Crate) -> Iterator[str]:
    for module in crate.modules.values():
        if module.file == top / rules.PLATFORM:
            continue
        for path, line in module.mentions:
            named = "::".join(crate.resolve(module.name, path, set(crate.modules))) + "::"
            for item in sorted(rules.PLATFORM_ONLY):
                by_glob = named.endswith("*::") and item.startswith(named[:-3])
                if by_glob or named.startswith(f"{item}::"):
                    yield f"{_place(top, module, line)}: {item} belongs in platform.rs"


def _layers(top: Path, crate: Crate, stack: rules.Stack) -> Iterator[str]:
    root, depth = stack.root, len(stack.root)
    # The root's own items, and a glob or an alias of it, go by its file's name.
    itself = crate.modules[root].file.name
    places = {
        member: (height, side)
        for height, layer in enumerate(stack.layers)
        for side, members in enumerate(layer.split("|"))
        for member in members.split()
    }
    places[itself] = (len(stack.layers) - 1, 0)
    through = {root[:length] for length in range(depth + 1)}
    for module in crate.modules.values():
        if module.name[:depth] != root or module.name == root:
            continue
        user = module.name[depth]
        if user not in places:
            if len(module.name) == depth + 1:
                yield f"{_place(top, module, module.line)}: {user} is in no layer"
            continue
        excused = stack.exceptions.get(user, set())
        for path, line in module.mentions:
            # Any other path starts from an import, which is judged where it stands.
            if path[0] not in ("crate", "super", "self"):
                continue
            target = crate.resolve(module.name, path, through)
            if target[: depth + 1] != ("crate", *root):
                continue
            inside = target[depth + 1 :]
            used = inside[0] if inside and (*root, inside[0]) in crate.modules else itself
            if used not in places or places[used] == places[user]:
                continue
            items = {f"{used}::{item}" for item in inside[1:]}
            if places[used][0] >= places[user][0] and items.isdisjoint(excused):
                yield f"{_place(top, module, line)}: {user} may not use {used} ({'::'.join(path)})"
