"""Follows the guide in a new project."""

import os
import subprocess
import sys
from pathlib import Path

import manual
import pytest
from django_site import VENDORS, new_database


def python(*arguments):
    options = {"capture_output": True, "text": True, "timeout": 120}
    done = subprocess.run([sys.executable, "-W", "error", *arguments], check=False, **options)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout


@pytest.mark.parametrize("vendor", VENDORS)
def test_the_guide(vendor, tmp_path):
    keys, settings, models, *session = manual.examples("python/django.md")
    python("-m", "django", "startproject", "mysite", ".")
    os.makedirs("shop/migrations")
    for text in settings, models:
        with open(text.split()[1], "a") as file:
            file.write(text)
    with open("mysite/settings.py", "a") as file:
        file.write(f"DATABASES = {{'default': {new_database(vendor, tmp_path)}}}")
    python("manage.py", "makemigrations", "shop")
    python("manage.py", "migrate", "shop")
    assert python("manage.py", "makemigrations", "--check") == "No changes detected\n"
    assert not Path("app.keys").exists()
    python("manage.py", "shell", "--command", "\n".join([keys, *session]))
    assert python("manage.py", "sealwright_backfill") == "shop.User: 3 seen, 0 moved, to 3\n"
    Path("shop/models.py").write_text(models.replace("users.born", "users.birthday"))
    python("manage.py", "makemigrations", "shop")
    with pytest.raises(AssertionError, match="converts nothing"):
        python("manage.py", "migrate", "shop")
