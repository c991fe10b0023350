"""The models of the Django tests."""

import uuid

from cryptography import fernet
from django.contrib.auth.models import AbstractUser
from django.core.validators import validate_email
from django.db import models

from sealwright import legacy
from sealwright.django import EncryptedField, EncryptedQuerySet

FERNET_KEY = b"c2VhbHdyaWdodC10ZXN0LWtleS0wMTIzNDU2Nzg5YWI="
FERNET = fernet.Fernet(FERNET_KEY)

SCALARS = "bytes text bool int float date timestamp local_timestamp decimal uuid json".split()  # noqa: SIM905


class Team(models.Model):
    name = models.TextField(default="")


class User(models.Model):
    email = EncryptedField(
        "users.email", unique=True, ignore_case=True, max_length=80, validators=[validate_email]
    )
    note = EncryptedField("users.note", blank=True, pad_to=32)
    city = EncryptedField("users.city", search="records", null=True, blank=True)
    phone = EncryptedField("users.phone", search="index", null=True, blank=True, binary=True)
    name = models.TextField(default="", blank=True)
    changed = models.DateTimeField(auto_now=True, null=True)
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="users")


class Manager(User):
    salary = EncryptedField("managers.salary", "int", search="index")


class Guest(User):
    class Meta:
        proxy = True


class Order(models.Model):
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="orders")


class Secret(models.Model):
    value = EncryptedField("vault.value", search="index", db_column="v")

    class Meta:
        abstract = True


class ByUuid(Secret):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)


class ByText(Secret):
    id = models.CharField(primary_key=True, max_length=8)


class ByBytes(Secret):
    id = models.BinaryField(primary_key=True)


class ByNumber(Secret):
    id = models.IntegerField(primary_key=True)


class ByRelation(Secret):
    owner = models.OneToOneField(ByUuid, models.CASCADE, primary_key=True)


class ByDefault(Secret):
    id = models.IntegerField(primary_key=True, db_default=7)


class Visible(models.Manager):
    def get_queryset(self):
        return models.QuerySet(self.model, using=self._db).filter(hidden=False)


class Hiding(Secret):
    hidden = models.BooleanField(default=False)
    objects = Visible()
    everything = EncryptedQuerySet.as_manager()

    class Meta:
        base_manager_name = "objects"

    @classmethod
    def from_db(cls, db, field_names, values):
        instance = super().from_db(db, field_names, values)
        instance.loaded = dict(zip(field_names, values, strict=True))
        return instance


class Member(models.Model):
    team = models.IntegerField()
    email = EncryptedField("members.email", search="index")

    class Meta:
        constraints = (models.UniqueConstraint(fields=["team", "email_index"], name="in_team"),)


class Account(AbstractUser):
    username = EncryptedField("accounts.username", unique=True, ignore_case=True, max_length=150)


class Old(models.Model):
    email = EncryptedField(
        "old.email",
        unique=True,
        ignore_case=True,
        legacy=[legacy.Fernet(FERNET_KEY), legacy.Plaintext()],
    )
    code = EncryptedField(
        "old.code", "bytes", search="records", binary=True, null=True, legacy=[legacy.Plaintext()]
    )


def _typed():
    options = {"null": True, "blank": True}
    for type in SCALARS:
        search = None if type == "json" else "index"
        yield f"one_{type}", EncryptedField(f"one.{type}", type, search=search, **options)
        yield f"many_{type}", EncryptedField(f"many.{type}", f"list[{type}]", **options)


Typed = type("Typed", (models.Model,), {"__module__": __name__, **dict(_typed())})
