"""Runs the examples of a page of the manual."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[3] / "docs"


def examples(page):
    manual = (DOCS / page).read_text(encoding="utf-8")
    found = re.findall(r"^```python\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    assert found
    return found


def run(page, **given):
    """Run them in order, with the names in `given`, and return all names."""
    exec("\n".join(examples(page)), given)
    return given
