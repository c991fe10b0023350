"""Sets Django up for the tests, with a database of either kind as its default."""

import atexit
import contextlib
import functools

import django
import postgres
import pytest
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection, connections
from django.test import override_settings

import sealwright
import sealwright.django

_CONTRIB = "admin", "auth", "contenttypes", "messages", "sessions"

settings.configure(
    ALLOWED_HOSTS=["testserver"],
    AUTH_USER_MODEL="django_shop.Account",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    INSTALLED_APPS=[f"django.contrib.{name}" for name in _CONTRIB]
    + ["sealwright.django", "django_shop"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    MIGRATION_MODULES=dict.fromkeys(_CONTRIB),
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    SECRET_KEY="for tests",
    STATIC_URL="/static/",
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {
                "context_processors": [
                    "django.template.context_processors.request",
                    "django.contrib.auth.context_processors.auth",
                    "django.contrib.messages.context_processors.messages",
                ]
            },
        }
    ],
)
django.setup()

from django_shop import models as shop  # noqa: E402

__all__ = ["database", "shop", "site"]

VENDORS = "sqlite", "postgresql"


@functools.cache
def _server():
    stack = contextlib.ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(postgres.running())


def new_database(vendor, folder):
    """Return the settings of an empty database."""
    if vendor == "sqlite":
        options = {"timeout": 60, "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"}
        name = str(folder / "db.sqlite3")
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": name, "OPTIONS": options}
    server = _server()
    place = {"HOST": server.host, "PORT": server.port, "USER": server.user}
    return {"ENGINE": "django.db.backends.postgresql", "NAME": server.new_database(), **place}


def connect(database):
    connections.close_all()
    del connections["default"]
    connections.settings.update(connections.configure_settings({"default": dict(database)}))


@pytest.fixture(scope="module", params=VENDORS)
def database(request, tmp_path_factory):
    """The settings of a database that has the shop's tables, and is the default one."""
    made = new_database(request.param, tmp_path_factory.mktemp("django"))
    connect(made)
    call_command("migrate", run_syncdb=True, verbosity=0, skip_checks=True)
    yield made
    connections.close_all()


@pytest.fixture(autouse=True)
def site(database):
    """Gives a test empty tables and the keyrings `keys` and `index` in its folder.

    It fails the test if the database is sent a value with "secret" in it.
    """
    sealwright.Keyring.generate().save("keys")
    sealwright.Keyring.generate().save("index")
    sent = []

    def listen(execute, sql, params, many, context):
        sent.append(f"{sql} {[getattr(one, 'obj', one) for one in params or ()]}")
        return execute(sql, params, many, context)

    keys = sealwright.Keys("keys", index_key="index")
    with override_settings(SEALWRIGHT_KEYS=keys), connection.execute_wrapper(listen):
        yield sent
    models = apps.get_app_config("django_shop").get_models(include_auto_created=True)
    tables = {model._meta.db_table for model in models} | {"django_admin_log"}
    with connection.constraint_checks_disabled(), django.db.transaction.atomic():
        for table in tables:
            sql(f"DELETE FROM {table}")
    assert [statement for statement in sent if "secret" in statement.lower()] == []


def sql(statement, *params):
    """Run SQL behind the back of the ORM, and of `site`."""
    connection.ensure_connection()
    with contextlib.closing(connection.create_cursor()) as cursor:
        cursor.execute(statement, params)
        return cursor.fetchall() if cursor.description else None


def primary():
    return sealwright.Keyring.load("keys").primary.id


def backfill(model, **options):
    """Run the backfill to the primary key of `keys`."""
    return sealwright.django.backfill(model, to=primary(), **options)
