import re


def test_the_examples_run_in_order(root):
    manual = (root / "docs/python.md").read_text(encoding="utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
