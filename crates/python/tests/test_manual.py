import re
from pathlib import Path

import pytest
from openssh import keygen


def run(page, **given):
    manual = page.read_text(encoding="utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    assert examples
    exec("\n".join(examples), given)


def test_the_examples_run_in_order(root, toy):
    recipient, identity = toy("pin")
    keygen(Path("backup_key"), comment="backup@example.com")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("getpass.getpass", lambda _: "1234")
        run(root / "docs/python.md", token_recipient=recipient, token_identity=identity)


def test_the_guide_to_tenants_runs_against_a_kms(root, vault):
    def set_outage(on):
        vault.fault = "sealed" if on else None

    run(root / "docs/tenants.md", kms_key=vault.aead, set_outage=set_outage)
    assert {"encrypt", "decrypt"} == set(vault.calls)
