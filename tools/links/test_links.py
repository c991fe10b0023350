"""Plants each kind of broken link in a small repository, and sees that the check finds it."""

import subprocess
from pathlib import Path

import pytest
from links import faults, main

GUIDE = """# A key's life

## Without I/O

## `riv::hazmat` and [more](../README.md)

## Limits

## Limits

## Größe

```sh
# not a heading
```
"""


def repository(root: Path, readme: str) -> Path:
    (root / "docs").mkdir()
    files = {"README.md": f"# Top\n\n{readme}\n", "docs/guide.md": GUIDE, "docs/a plot.png": ""}
    for name, text in {**files, "docs/deleted.md": ""}.items():
        (root / name).write_text(text, encoding="utf-8")
    subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
    subprocess.run(["git", "add", "."], cwd=root, check=True)
    (root / "docs/deleted.md").unlink()
    (root / "docs/untracked.md").write_text("[broken](nowhere.md)")
    return root


@pytest.mark.parametrize(
    "text",
    [
        "[a](docs/guide.md) [b](docs) [c](docs/) [d](./docs/../README.md) [e](#top)",
        "[a](docs/guide.md#a-keys-life) [b](docs/guide.md#without-io)",
        "[a](docs/guide.md#rivhazmat-and-more) [b](docs/guide.md#größe)",
        "[a](docs/guide.md#limits) [b](docs/guide.md#limits-1)",
        "![a](docs/a%20plot.png) ![b](<docs/a plot.png>)",
        "[a](https://example.com/x.md#y) [b](mailto:ada@example.com)",
        "`[a](nowhere.md)`\n\n    [b](nowhere.md)\n\n```\n[c](nowhere.md)\n```",
    ],
)
def test_sound_links_pass(tmp_path: Path, text: str) -> None:
    assert list(faults(repository(tmp_path, text))) == []
    assert main([str(tmp_path)]) == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[a](nowhere.md)", "nowhere.md is not a tracked"),
        ("[a](guide.md)", "guide.md is not a tracked"),
        ("[a](docs/Guide.md)", "docs/Guide.md is not a tracked"),
        ("[a](docs/untracked.md)", "docs/untracked.md is not a tracked"),
        ("[a](docs/deleted.md)", "docs/deleted.md is not a tracked"),
        ("[a](..)", ".. is not a tracked"),
        ("[a](/docs/guide.md)", "/docs/guide.md is not a tracked"),
        ("![a](plot.png)", "plot.png is not a tracked"),
        ("[a][b]\n\n[b]: nowhere.md", "nowhere.md is not a tracked"),
        ("[a](#limits)", "README.md has no such heading"),
        ("[a](docs/guide.md#top)", "docs/guide.md has no such heading"),
        ("[a](docs/guide.md#limits-2)", "docs/guide.md has no such heading"),
        ("[a](docs/guide.md#not-a-heading)", "docs/guide.md has no such heading"),
    ],
)
def test_a_broken_link_is_named(
    tmp_path: Path, capsys: pytest.CaptureFixture[str], text: str, cause: str
) -> None:
    assert main([str(repository(tmp_path, text))]) == 1
    [fault] = capsys.readouterr().err.splitlines()
    assert fault.startswith("README.md:3: ")
    assert cause in fault


def test_a_link_in_a_table_has_the_line_of_its_row(tmp_path: Path) -> None:
    [fault] = faults(repository(tmp_path, "| a |\n|---|\n| b |\n| [c](nowhere.md) |"))
    assert fault.startswith("README.md:6: nowhere.md: ")


def test_a_repository_without_pages_fails(tmp_path: Path) -> None:
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    assert list(faults(tmp_path)) == ["no Markdown file is tracked"]
