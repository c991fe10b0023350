"""Each ORM reads, finds and keeps unique what the other one wrote."""

import datetime
import uuid

import pytest
import sqlalchemy as sa
from django.conf import settings
from django.db import IntegrityError, connection, models
from django.test.utils import isolate_apps
from django_site import database, site  # noqa: F401
from sqlalchemy import orm

from sealwright.django import EncryptedField, backfill
from sealwright.sqlalchemy import encrypted

FIELDS = {
    "email": {"purpose": "both.email", "unique": True, "ignore_case": True, "pad_to": 16},
    "born": {"purpose": "both.born", "type": "date", "search": "records", "binary": True},
}
DAY = datetime.date(1815, 12, 10)


@pytest.mark.parametrize("ids", ["integer", "uuid"])
def test_one_table_under_both(database, ids):  # noqa: F811
    class Base(orm.DeclarativeBase):
        pass

    class Theirs(Base):
        __tablename__ = f"both_{ids}"
        id = (
            orm.mapped_column(sa.Uuid, primary_key=True, default=uuid.uuid4)
            if ids == "uuid"
            else orm.mapped_column(sa.Integer, primary_key=True)
        )
        email = encrypted(settings.SEALWRIGHT_KEYS, **FIELDS["email"])
        born = encrypted(settings.SEALWRIGHT_KEYS, **FIELDS["born"])

    with isolate_apps("django_shop"):

        class Ours(models.Model):
            if ids == "uuid":
                id = models.UUIDField(primary_key=True, default=uuid.uuid4)
            email = EncryptedField(**FIELDS["email"])
            born = EncryptedField(**FIELDS["born"])

            class Meta:
                app_label, db_table = "django_shop", f"both_{ids}"

    url = f"sqlite:///{database['NAME']}"
    if connection.vendor == "postgresql":
        url = "postgresql+psycopg://{USER}@{HOST}:{PORT}/{NAME}".format(**database)
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    Base.metadata.create_all(engine)
    with orm.Session(engine) as session, session.begin():
        session.add(Theirs(email="Straße.Secret", born=DAY))
    Ours.objects.create(email="Other.Secret", born=DAY)
    assert Ours.objects.get(email="STRASSE.SECRET", born=DAY).email == "Straße.Secret"
    assert backfill(Ours).moved == 0
    with pytest.raises(IntegrityError):
        Ours.objects.create(email="strasse.secret", born=DAY)
    with orm.Session(engine) as session:
        found = sa.select(Theirs).where(Theirs.email == "other.secret", Theirs.born == DAY)
        assert session.scalars(found).one().email == "Other.Secret"
