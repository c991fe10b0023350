"""Reads and searches work under every live key, and what cannot work raises."""

import pytest
from django.core.exceptions import FieldError
from django.db import connection
from django.db.models import Count, Exists, F, Max, OuterRef, Q, Subquery, Value, Window
from django.db.models.functions import Coalesce, Length, Lower, RowNumber
from django.db.models.lookups import Exact, GreaterThan
from django_site import database, shop, site, sql  # noqa: F401

from sealwright import Keyring

users, orders, teams = shop.User.objects, shop.Order.objects, shop.Team.objects
A, B, C = "Ada.Secret@example.com", "Straße.secret@example.com", "c.secret@example.com"


@pytest.fixture(autouse=True)
def _rows(site):  # noqa: F811
    orders.create(user=users.create(name="a", email=A, city="secret x", phone="secret 1"))
    Keyring.rotate_file("keys")
    users.create(name="b", email=B, city="secret x", phone="secret 2")
    users.create(name="c", email=C, note="secret")
    orders.create()


def names(rows):
    return "".join(rows.order_by("name").values_list("name", flat=True))


def test_equality_under_all_keys():
    for condition, expected in [
        (Q(email="ADA.SECRET@EXAMPLE.COM"), "a"),
        (Q(email__iexact="STRASSE.SECRET@example.com"), "b"),
        (Q(email=Value(C)), "c"),
        (Q(email__in=[A.lower(), C, None, "nobody"]), "ac"),
        (Q(email__in=[]), ""),
        (Q(city="secret x"), "ab"),
        (Q(city="SECRET X"), ""),
        (Q(city__in={"secret x", "secret y"}), "ab"),
        (Q(phone="secret 2") | Q(email=C), "bc"),
        (Q(phone="SECRET 2"), ""),
        (Q(city=None), "c"),
        (Q(note=None), ""),
        (Q(phone__isnull=False), "ab"),
        (Q(pk__in=users.filter(email=B)), "b"),
        (Q(Exists(orders.filter(user=OuterRef("pk"), user__email=A))), "a"),
        (Q(orders__user__phone="secret 1"), "a"),
    ]:
        assert names(users.filter(condition)) == expected
        assert names(users.exclude(condition)) == "".join(sorted({*"abc"} - {*expected}))


def test_ways_to_read():
    ordered = users.order_by("name")
    assert [user.email for user in ordered.iterator()] == [A, B, C]
    assert [user.email for user in ordered.defer("email")] == [A, B, C]
    assert [user.email for user in ordered.only("email")] == [A, B, C]
    assert [row["email"] for row in ordered.values()] == [A, B, C]
    assert list(ordered.values_list("phone", flat=True)) == ["secret 1", "secret 2", None]
    assert list(ordered.annotate(mail=F("email")).values_list("mail", flat=True)) == [A, B, C]
    assert [user.email for user in ordered.annotate(Count("orders")).distinct()] == [A, B, C]
    assert ordered.values("pk", "email").annotate(n=Count("orders"))[0]["email"] == A
    assert ordered.annotate(n=Window(RowNumber(), order_by="name")).get(n=2).email == B
    assert {user.email for user in users.filter(email=A) | users.filter(email=B)} == {A, B}
    assert {user.email for user in users.filter(email=A).union(users.all())} == {A, B, C}
    both = users.values_list("email").union(orders.values_list("user__email"), all=True)
    assert sorted(email or "" for (email,) in both) == ["", A, A, B, C]
    assert len(teams.values("name").union(users.values("name"))) == 3
    assert users.union(users.all()).count() == 3
    assert (users.distinct().count(), ordered[:2].count()) == (3, 2)
    assert users.aggregate(n=Count("pk", filter=Q(city="secret x"))) == {"n": 2}
    assert list(users.in_bulk([A], field_name="email")) == [A]
    joined = orders.order_by("pk").select_related("user")
    assert [order.user and order.user.email for order in joined] == [A, None]
    assert list(joined.values_list("user__email", flat=True)) == [A, None]
    assert orders.prefetch_related("user").get(user__email=A).user.phone == "secret 1"
    raw = users.raw("SELECT phone, email, id FROM django_shop_user ORDER BY name")
    assert [(user.email, user.phone, user.note) for user in raw][1:] == [
        (B, "secret 2", ""),
        (C, None, "secret"),
    ]


def test_rows_can_be_grouped_by_their_id():
    buyers = users.annotate(n=Count("orders")).filter(n__gt=0)
    assert (buyers.exists(), buyers.count(), names(buyers)) == (True, 1, "a")
    assert list(buyers.values_list("email", "n")) == [(A, 1)]
    assert list(buyers.values_list("name").distinct()) == [("a",)]
    assert names(users.filter(pk__in=buyers.values("pk"))) == "a"
    assert names(users.filter(Exists(buyers.filter(pk=OuterRef("pk"))))) == "a"
    assert buyers.aggregate(Max("n")) == {"n__max": 1}
    counted = users.annotate(n=Count("orders"))
    assert names(counted.filter(Q(n=1) | Q(email=C))) == "ac"
    by_buyer = orders.select_related("user").annotate(n=Count("pk")).order_by("pk")
    assert by_buyer[0].user.email == A
    assert len(users.values("pk", "email").distinct()) == 3


@pytest.mark.parametrize("name", ["email", "city", "note"])
def test_what_cannot_work_raises(name):
    refused = [
        lambda: users.filter(**{name: F("name")}),
        lambda: users.filter(**{f"{name}__in": [F("name")]}),
        lambda: users.filter(**{f"{name}__in": users.values("name")}),
        lambda: users.filter(name=F(name)),
        lambda: users.filter(name__in=[F(name)]),
        lambda: users.filter(name__contains=F(name)),
        lambda: users.filter(name__in=users.values(name)),
        lambda: users.filter(Exact(F(name), "secret")),
        lambda: users.filter(GreaterThan(F(name), "secret")),
        lambda: users.filter(Exists(users.filter(name=OuterRef(name)))),
        lambda: users.order_by(name),
        lambda: users.order_by(F(name).desc()),
        lambda: users.values(name).order_by(f"-{name}"),
        lambda: users.values_list(name).order_by(F(name).asc()),
        lambda: users.annotate(other=F(name)).order_by("other"),
        lambda: orders.order_by(f"user__{name}"),
        lambda: orders.values(f"user__{name}").order_by(f"user__{name}"),
        lambda: users.union(users.all()).order_by(name),
        lambda: users.latest(name),
        lambda: users.annotate(other=Lower(name)),
        lambda: users.annotate(other=Coalesce(name, name)),
        lambda: users.alias(other=Length(name)).filter(other=3),
        lambda: users.alias(other=Lower(name)).filter(other="secret"),
        lambda: users.annotate(other=Subquery(users.values(name)[:1])),
        lambda: users.annotate(other=Window(RowNumber(), partition_by=name)),
        lambda: users.aggregate(Max(name)),
        lambda: users.all()[:2].aggregate(Max(name)),
        lambda: users.distinct().aggregate(Max(name)),
        lambda: users.annotate(other=F(name))[:2].aggregate(Max("other")),
        lambda: users.values(name).annotate(Count("pk")),
        lambda: users.values(name).distinct(),
        lambda: users.values(other=F(name)).annotate(Count("pk")),
        lambda: users.values(name).annotate(n=Count("pk")).values("n"),
        lambda: users.annotate(Count("orders")).values(name).distinct(),
        lambda: [users.values(name).distinct().count()],
        lambda: users.values(name).union(users.values(name)),
        lambda: teams.values("name").union(users.values(name), all=True),
        lambda: teams.values("name").difference(users.values(name)),
        lambda: teams.values("name").union(teams.values("name").union(users.values(name))),
        lambda: users.values(name).union(users.values("name"), all=True),
        lambda: users.values("pk", name).union(users.values("pk", "phone")),
    ]
    if connection.vendor == "postgresql":
        refused.append(lambda: users.distinct(name))
    passed = []
    for number, query in enumerate(refused):
        try:
            list(query())
        except FieldError as error:
            if "is encrypted" in str(error):
                continue
        passed.append(number)
    assert passed == []
    for lookup in "gt", "range", "contains", "icontains", "startswith", "regex", "year":
        with pytest.raises(FieldError, match="is encrypted"):
            users.filter(**{f"{name}__{lookup}": "secret"})


def test_only_what_was_asked_for_can_be_searched():
    for condition in Q(note="secret"), Q(note__in=["secret"]), Q(phone__iexact="secret"):
        with pytest.raises(FieldError, match="is encrypted"):
            users.filter(condition)
