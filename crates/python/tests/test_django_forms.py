"""Types, validation, forms, the admin, fixtures, and what a field refuses to be."""

import datetime
import decimal
import io
import sys
import types
import uuid
from pathlib import Path

import pytest
from django.contrib import admin, auth
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import IntegrityError, models
from django.forms import modelform_factory
from django.test import Client, override_settings
from django.test.utils import isolate_apps
from django.urls import path
from django.views.debug import ExceptionReporter
from django_site import database, shop, site, sql  # noqa: F401

from sealwright import Keyring, UsageError
from sealwright.django import EncryptedField, backfill

A = "Ada.Secret@example.com"
VALUES = {
    "bytes": b"\0secret\xff",
    "text": "secret é",
    "bool": False,
    "int": -(2**63),
    "float": 0.1,
    "date": datetime.date(1815, 12, 10),
    "timestamp": datetime.datetime(2030, 1, 2, 3, 4, 5, tzinfo=datetime.UTC),
    "local_timestamp": datetime.datetime(2030, 1, 2, 3, 4, 5),
    "decimal": decimal.Decimal("12345678901234567890.000000001"),
    "uuid": uuid.UUID(int=7),
    "json": {"secret": [1, None]},
}
ROW = {f"one_{type}": value for type, value in VALUES.items()}
ROW |= {f"many_{type}": [value, None] for type, value in VALUES.items()}


def test_every_type_comes_back_and_is_found():
    assert list(VALUES) == shop.SCALARS
    row, empty = shop.Typed.objects.create(**ROW), shop.Typed.objects.create()
    found = shop.Typed.objects.values(*ROW).get(pk=row.pk)
    assert found == ROW
    assert [*map(type, found.values())] == [*map(type, ROW.values())]
    assert shop.Typed.objects.values(*ROW).get(pk=empty.pk) == dict.fromkeys(ROW)
    for name in (f"one_{type}" for type in VALUES if type != "json"):
        assert shop.Typed.objects.get(**{name: ROW[name]}) == row
        assert shop.Typed.objects.exclude(**{f"{name}__in": [ROW[name]]}).get() == empty


def test_every_type_goes_through_a_form():
    Form = modelform_factory(shop.Typed, fields="__all__")
    assert set(Form().fields) == set(ROW)
    shown = Form(instance=shop.Typed(**ROW))
    typed = {one.name: one.field.widget.format_value(one.value()) for one in shown}
    typed["one_bool"] = "false"
    assert shop.Typed.objects.values(*ROW).get(pk=Form(typed).save().pk) == ROW
    blank = Form({}).save()
    assert shop.Typed.objects.values(*ROW).get(pk=blank.pk) == dict.fromkeys(ROW)
    bad = {"one_int": str(2**63), "one_decimal": "1" * 39, "one_bytes": "a", "many_int": '["x"]'}
    bad |= {"many_date": "[1]", "many_text": "{}  x", "many_timestamp": '["2030-01-01T00:00"]'}
    assert set(Form(bad).errors) == set(bad)


@pytest.mark.parametrize("format", ["json", "jsonl"])
def test_a_fixture_is_loaded_under_other_keys(format):
    row, user = shop.Typed.objects.create(**ROW), shop.Manager.objects.create(email=A, salary=5)
    call_command("dumpdata", "django_shop", format=format, output=f"dump.{format}")
    old = Keyring.load("keys").primary
    Keyring.rotate_file("keys")
    Keyring.retire_in_file("keys", old.id)
    sql("DELETE FROM django_shop_typed")
    for _ in "inserts", "updates":
        call_command("loaddata", f"dump.{format}", stdout=io.StringIO())
        assert shop.Typed.objects.values(*ROW).get(pk=row.pk, one_float=0.1) == ROW
        assert shop.Manager.objects.get(email=A, salary=5) == user
        assert backfill(shop.Typed).moved == backfill(shop.Manager).moved == 0


def test_a_unique_email_keeps_its_case_and_is_validated():
    Form = modelform_factory(shop.User, fields=["email", "city"])
    user = Form({"email": A}).save()
    Keyring.rotate_file("keys")
    assert shop.User.objects.values_list("email", "city").get() == (A, None)
    assert Form({"email": A.upper()}).errors == {"email": ["User with this Email already exists."]}
    assert Form({"email": A.upper()}, instance=user).is_valid()
    for email, code in (A.lower(), "unique"), ("x", "invalid"), ("x" * 80 + A, "max_length"):
        with pytest.raises(ValidationError) as raised:
            shop.User(email=email).full_clean()
        assert {
            name: [one.code for one in all] for name, all in raised.value.error_dict.items()
        } == {"email": [code]}
    with pytest.raises(IntegrityError):
        shop.User.objects.create(email=A.lower())


def test_a_constraint_can_name_the_index():
    shop.Member.objects.create(team=1, email=A)
    other = shop.Member.objects.create(team=1, email="other")
    shop.Member(team=2, email=A).full_clean()
    other.email = A
    with pytest.raises(ValidationError, match="already exists"):
        other.full_clean()
    with pytest.raises(IntegrityError):
        other.save()


def test_logging_in_and_the_admin():
    pages, urls = admin.AdminSite(), types.ModuleType("urls")
    options = {"list_display": ["email"], "search_fields": ["=email"], "sortable_by": []}
    pages.register(shop.User, **options)
    pages.register(shop.Typed)
    urls.urlpatterns = [path("", pages.urls)]
    shop.Account.objects.create_superuser("Root.Secret", password="word")
    assert auth.authenticate(username="root.secret", password="word").username == "Root.Secret"
    client, row = Client(), shop.Typed.objects.create(**ROW)
    with override_settings(ROOT_URLCONF=urls):
        assert client.login(username="root.secret", password="word")
        assert client.post("/django_shop/user/add/", {"email": A}).status_code == 302
        assert "already exists" in client.post("/django_shop/user/add/", {"email": A}).text
        assert A in client.get("/django_shop/user/", {"q": A.lower()}).text
        assert A not in client.get("/django_shop/user/", {"q": "ada"}).text
        assert "1815-12-10" in client.get(f"/django_shop/typed/{row.pk}/change/").text


def test_the_debug_page_shows_no_key():
    shop.Old.objects.create(email=A)
    sql("UPDATE django_shop_old SET email = 'gAAAAAB'")
    with override_settings(DEBUG=True):
        try:
            shop.Old.objects.get()
        except Exception:
            reporter = ExceptionReporter(None, *sys.exc_info())
            page = reporter.get_traceback_html()
    assert "SEALWRIGHT_KEYS" in page
    assert "Fernet token" in page
    keys = [Path(name).read_text().split()[-1] for name in ("keys", "index")]
    assert [Keyring.parse(key).primary for key in keys] == [
        Keyring.load(name).primary for name in ("keys", "index")
    ]
    assert [key for key in (*keys, shop.FERNET_KEY.decode()) if key[-24:-4] in page] == []


@pytest.mark.parametrize(
    "options",
    [
        {"type": "integer"},
        {"type": "json", "search": "index"},
        {"type": "int", "max_length": 3},
        {"unique": True, "search": "records"},
        {"ignore_case": True},
        {"search": True},
        {"primary_key": True},
        {"db_default": "x"},
        {"db_index": True},
        {"unique_for_date": "day"},
    ],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(UsageError):
        EncryptedField("purpose", **options)


@isolate_apps("django_shop")
def test_system_checks():
    def model(name, meta=(), **fields):
        Meta = type("Meta", (), {"app_label": "django_shop", **dict(meta)})
        fields = {"value": EncryptedField("purpose", unique=True), **fields}
        return type(name, (models.Model,), {"__module__": __name__, "Meta": Meta, **fields})

    def errors(model):
        return [error.id for error in model.check()]

    pair = {"a": models.IntegerField(), "b": models.IntegerField()}
    dated = model("Dated", day=models.DateField(primary_key=True))
    assert errors(dated) == ["sealwright.E001"]
    assert errors(model("Pair", pk=models.CompositePrimaryKey(*pair), **pair)) == [
        "sealwright.E001"
    ]
    caseless = models.TextField(primary_key=True, db_collation="nocase")
    assert errors(model("Caseless", id=caseless)) == ["sealwright.E001"]

    class Lowered(models.TextField):
        def get_db_prep_value(self, value, connection, prepared=False):
            return value.lower()

    class Padded(models.TextField):
        def db_type(self, connection):
            return "char(8)"

    for kind in Lowered, Padded:
        assert errors(model(kind.__name__, id=kind(primary_key=True))) == ["sealwright.E001"]
    assert errors(model("Both", {"unique_together": [("id", "value")]})) == ["sealwright.E002"]
    parent = models.ForeignKey("self", models.CASCADE, to_field="value")
    assert errors(model("Tree", parent=parent)) == ["sealwright.E003"]
    with pytest.raises(UsageError, match="not a DateField"):
        dated(day=datetime.date(2030, 1, 1)).save()
    with pytest.raises(UsageError, match="needs the name value_index"):
        model("Taken", value_index=models.IntegerField())
    call_command("check", "django_shop", stdout=io.StringIO())
