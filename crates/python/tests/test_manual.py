from pathlib import Path

import pytest
from manual import run
from openssh import keygen


@pytest.mark.parametrize(
    "page",
    [
        "python.md",
        "python/keys.md",
        "python/records.md",
        "python/tokens.md",
        "python/columns.md",
        "python/fields.md",
        "python/channels.md",
        "python/schemes.md",
    ],
)
def test_a_page_runs_by_itself(page):
    run(page)


def test_the_guide_to_files_runs_with_a_plugin_and_a_signing_key(toy, monkeypatch):
    recipient, identity = toy("pin")
    keygen(Path("backup_key"), comment="backup@example.com")
    monkeypatch.setattr("getpass.getpass", lambda _: "1234")
    run("python/files.md", token_recipient=recipient, token_identity=identity)


def test_the_guide_to_tenants_runs_against_a_kms(vault):
    def set_outage(on):
        vault.fault = "sealed" if on else None

    run("tenants.md", kms_key=vault.aead, set_outage=set_outage)
    assert {"encrypt", "decrypt"} == set(vault.calls)
