"""Migrations hold no key, need none, and either keep the data right or fail."""

import datetime
import decimal
import uuid

import pytest
from django.core.management.sql import emit_pre_migrate_signal
from django.db import IntegrityError, connection, migrations, models, transaction
from django.db.migrations.autodetector import MigrationAutodetector
from django.db.migrations.questioner import MigrationQuestioner
from django.db.migrations.state import ModelState, ProjectState
from django.db.migrations.writer import MigrationWriter
from django.test import override_settings
from django.test.utils import isolate_apps
from django_site import database, shop, site, sql  # noqa: F401

from sealwright import RejectedError, UsageError, legacy
from sealwright.django import EncryptedField, backfill


class Project:
    """An app of one model, whose migrations are made, written, read and run with no keys."""

    def __init__(self):
        self.state = ProjectState()

    def declare(self, **fields):
        with isolate_apps():
            Meta = type("Meta", (), {"app_label": "story"})
            model = type("Row", (models.Model,), {"__module__": __name__, "Meta": Meta, **fields})
        with override_settings(SEALWRIGHT_KEYS=None):
            for migration in self.changes(model):
                self.text, names = MigrationWriter(migration).as_string(), {}
                exec(self.text, names)
                self.apply(names["Migration"].operations)
            assert self.changes(model) == []
        return model

    def changes(self, model):
        wanted = ProjectState({("story", "row"): ModelState.from_model(model)})
        questioner = MigrationQuestioner({"ask_rename": True}, specified_apps={"story"})
        detector = MigrationAutodetector(self.state.clone(), wanted, questioner)
        return detector._detect_changes().get("story", [])

    def apply(self, operations):
        migration = migrations.Migration("next", "story")
        migration.operations = operations
        plan = [(migration, False)]
        emit_pre_migrate_signal(0, False, "default", apps=self.state.clone().apps, plan=plan)
        with connection.schema_editor() as editor:
            self.state = migration.apply(self.state.clone(), editor)


@pytest.fixture
def project():
    yield Project()
    sql("DROP TABLE story_row")


def email(**options):
    return EncryptedField("story.email", **{"unique": True, "ignore_case": True} | options)


def test_a_migration_holds_no_key_and_makes_one_constraint(project):
    readers = [legacy.Fernet(shop.FERNET_KEY), legacy.AesGcm(b"k" * 32)]
    project.declare(
        email=email(legacy=readers, db_column="mail"),
        tags=EncryptedField("story.tags", "list[int]", binary=True, pad_to=8, default=list),
        city=EncryptedField("story.city", search="records"),
        street=EncryptedField("story.street", search="records", db_index=False),
    )
    assert "sealwright.django.EncryptedField(" in project.text
    assert "legacy" not in project.text
    with connection.cursor() as cursor:
        found = connection.introspection.get_constraints(cursor, "story_row").values()
    indexed = {(*one["columns"], one["unique"]) for one in found if not one["primary_key"]}
    assert indexed == {("mail_index", True), ("city", False)}


def test_historical_models_write_and_search(project):
    Row = project.declare(email=email())

    def fill(apps, _):
        rows = apps.get_model("story", "Row").objects
        rows.create(email="a.secret")
        rows.bulk_create([rows.model(email="b.secret")])
        rows.filter(email="B.SECRET").update(email="c.secret")

    project.apply([migrations.RunPython(fill)])
    assert [Row.objects.get(email=one).pk for one in ("a.secret", "c.secret")] == [1, 2]
    with pytest.raises(IntegrityError):
        project.state.apps.get_model("story", "Row").objects.create(email="A.SECRET")


def test_historical_models_have_todays_readers(project):
    project.declare()
    fields = ProjectState({("django_shop", "old"): ModelState.from_model(shop.Old)})
    sql("INSERT INTO django_shop_old (id, email) VALUES (1, 'secret')")
    assert backfill(fields.apps.get_model("django_shop", "Old")).moved == 1
    assert shop.Old.objects.get(email="secret").pk == 1


def test_a_default_is_never_stored_by_a_migration(project):
    def note(**options):
        return EncryptedField("story.note", search="index", **options)

    project.declare(name=models.TextField())
    project.declare(name=models.TextField(), note=note(default="secret"))
    project.declare(name=models.TextField()).objects.create()
    for options in {"default": "secret"}, {"default": "secret", "null": True}, {"blank": True}:
        with pytest.raises(UsageError, match="add it with null=True"):
            project.declare(name=models.TextField(), note=note(**options))
    Row = project.declare(name=models.TextField(), note=note(null=True))
    with pytest.raises(IntegrityError):
        project.declare(name=models.TextField(), note=note(default="secret"))
    Row.objects.update(note="secret")
    project.declare(name=models.TextField(), note=note(default="secret", null=True))
    Row = project.declare(name=models.TextField(), note=note(default="secret"))
    Row.objects.create()
    assert [row.note for row in Row.objects.filter(note="secret")] == ["secret"] * 2


def test_plain_columns_are_encrypted_in_place(project):
    moment = datetime.datetime(2030, 1, 2, 3, 4, 5, 6, tzinfo=datetime.UTC)
    columns = {
        "text": (models.CharField(max_length=20, unique=True), "Ada é"),
        "bytes": (models.BinaryField(), b"\0\xff"),
        "bool": (models.BooleanField(), True),
        "int": (models.PositiveIntegerField(db_index=True), 12),
        "float": (models.FloatField(), 0.25),
        "date": (models.DateField(), moment.date()),
        "timestamp": (models.DateTimeField(), moment),
        "decimal": (models.DecimalField(max_digits=5, decimal_places=2), decimal.Decimal("1.25")),
        "uuid": (models.UUIDField(), uuid.UUID(int=7)),
        "json": (models.JSONField(), {"a": [1]}),
    }
    values = {type: value for type, (_, value) in columns.items()}
    project.declare(**{type: field for type, (field, _) in columns.items()}).objects.create(
        **values
    )

    def in_utc(old):
        return datetime.datetime.fromisoformat(old.decode() + "Z")

    def encrypted(*plain):
        for type in columns:
            zoneless = type == "timestamp" and connection.vendor == "sqlite"
            readers = [legacy.Plaintext(parse=in_utc)] if plain and zoneless else plain
            options = {"binary": type == "bytes", "unique": type != "json", "legacy": readers}
            yield type, EncryptedField(f"story.{type}", type, **options)

    Final = project.declare(**dict(encrypted()))
    with pytest.raises(RejectedError, match="needs a legacy reader"):
        Final.objects.get()
    Row = project.declare(**dict(encrypted(legacy.Plaintext())))
    searched = {type: value for type, value in values.items() if type != "json"}
    assert Row.objects.values(*values).get(**searched) == values
    assert backfill(Row).moved == 1
    assert Final.objects.values(*values).get(**searched) == values


def test_the_zone_of_an_old_timestamp_is_not_guessed(project):
    project.declare(at=models.TextField()).objects.create(at="2030-01-02 03:04")
    Row = project.declare(at=EncryptedField("story.at", "timestamp", legacy=[legacy.Plaintext()]))
    [(_, error)] = backfill(Row).failed
    assert "zone" in str(error)


def test_a_field_gains_an_index_is_renamed_and_loses_it(project):
    project.declare(email=EncryptedField("story.email")).objects.create(email="Secret")
    Row = project.declare(email=email())
    for moved in 1, 0:
        assert Row.objects.get(email="SECRET").email == "Secret"
        with pytest.raises(IntegrityError):
            Row.objects.create(email="secret")
        with transaction.atomic():
            Row.objects.all().delete()
            assert not Row.objects.filter(email="secret")
            transaction.set_rollback(True)
        assert Row.objects.filter(email="secret")
        assert backfill(Row).moved == moved
    Row = project.declare(mail=email())
    assert (Row.objects.get(mail="secret").mail, backfill(Row).moved) == ("Secret", 0)
    assert project.declare(mail=EncryptedField("story.email")).objects.get().mail == "Secret"


def test_a_change_that_would_strand_records_is_refused(project):
    def note(purpose="story.note", type="text", **options):
        return EncryptedField(purpose, type, null=True, **options)

    project.declare(note=note("story.other")).objects.create(note=None)
    Row = project.declare(note=note())
    Row.objects.update(note="secret")
    changed = note("other"), note(type="json"), note(binary=True), note(search="records")
    for field in *changed, models.TextField(null=True):
        with pytest.raises(UsageError, match="converts nothing"):
            project.declare(note=field)
    renames = [migrations.RenameField("Row", "note", "a"), migrations.RenameModel("Row", "B")]
    with pytest.raises(UsageError, match="converts nothing"):
        project.apply([*renames, migrations.AlterField("B", "a", note("other"))])
    assert project.declare(note=note(pad_to=16)).objects.get().note == "secret"
    alter = migrations.AlterField("Row", "note", note("other"))
    project.apply([migrations.SeparateDatabaseAndState([alter], [alter]), alter])
    again = [migrations.RemoveField("Row", "note"), migrations.AddField("Row", "note", note())]
    project.apply([*again, migrations.AlterField("Row", "note", note(type="int"))])
