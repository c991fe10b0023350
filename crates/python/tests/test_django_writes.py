"""Every way to write a row stores a record for that row and its index, or raises."""

import asyncio
import copy
import pickle
import uuid

import pytest
from asgiref.sync import sync_to_async
from django.core.exceptions import FieldError, ImproperlyConfigured
from django.db import IntegrityError, connection, connections, transaction
from django.db.models import Case, F, Subquery, Value, When
from django.db.models.functions import Concat, Upper
from django.test import override_settings
from django_site import backfill, database, new_database, shop, site, sql  # noqa: F401

import sealwright
from sealwright import RejectedError, UsageError

User = shop.User
A, B, C = "a.secret@example.com", "b.secret@example.com", "c.secret@example.com"


def emails():
    """Return every e-mail, having checked that each is found by its index."""
    users = list(User.objects.order_by("pk"))
    assert [User.objects.get(email=user.email) for user in users] == users
    assert backfill(User).moved == 0
    return [user.email for user in users]


def test_what_is_stored_opens_without_django():
    user = User.objects.create(email="Ada.Secret@example.com", city="secret city", phone="secret 1")
    [(email, index, city, phone)] = sql(
        "SELECT email, email_index, city, phone FROM django_shop_user"
    )
    keyring, index_key = sealwright.Keyring.load("keys"), sealwright.Keyring.load("index").primary
    randomized, deterministic = sealwright.Records.randomized, sealwright.Records.deterministic
    assert randomized(keyring, "users.email", "text").decrypt(email, user.pk) == user.email
    assert deterministic(keyring, "users.city", "text").decrypt(city) == "secret city"
    assert randomized(keyring, "users.phone", "text").decrypt(phone.decode(), user.pk) == "secret 1"
    assert index == sealwright.Index(index_key, "users.email").of("ada.secret@example.com")


ID = uuid.UUID("0f0e0d0c-0b0a-4908-8706-050403020100")


@pytest.mark.parametrize(
    ("model", "given", "row"),
    [
        (shop.ByUuid, ID, ID),
        (shop.ByUuid, ID.hex.upper(), ID),
        (shop.ByText, "a:é%s", "a:é%s"),
        (shop.ByText, 12, "12"),
        (shop.ByText, "", ""),
        (shop.ByBytes, b"\0:\xff", b"\0:\xff"),
        (shop.ByNumber, "-007", -7),
        (shop.ByNumber, 0, 0),
        (shop.ByRelation, str(ID), ID),
        (shop.Hiding, 900, 900),
    ],
)
def test_a_record_is_bound_to_the_id_as_the_database_returns_it(model, given, row):
    if model is shop.ByRelation:
        shop.ByUuid.objects.create(pk=ID)
    records = sealwright.Records.randomized(sealwright.Keyring.load("keys"), "vault.value", "text")
    instance, rows = model(pk=given), model.objects
    for value, write in {
        "secret 1": lambda: rows.bulk_create([instance]),
        "secret 2": instance.save,
        "secret 3": lambda: rows.bulk_update([instance], ["value"]),
        "secret 4": lambda: rows.filter(pk=given).update(value="secret 4"),
        "secret 5": lambda: rows.update(value="secret 5"),
    }.items():
        instance.value = value
        write()
        [(stored,)] = sql(f"SELECT v FROM {model._meta.db_table}")
        assert records.decrypt(stored, row) == rows.get(value=value).value == value
    sealwright.Keyring.rotate_file("keys")
    assert backfill(model) == sealwright.Progress(seen=1, moved=1, last=row)
    assert [one.value for one in rows.raw(f"SELECT * FROM {model._meta.db_table}")] == ["secret 5"]


def test_ids_that_cannot_be_known_are_refused():
    with pytest.raises(UsageError, match="not known before"):
        shop.ByDefault.objects.create(value="secret")
    with pytest.raises(UsageError, match="longer than its column"):
        shop.ByText.objects.create(pk="12345678 ", value="secret")
    shop.ByNumber.objects.create(pk=1, value="secret")
    with pytest.raises(UsageError, match="bound to"):
        shop.ByNumber.objects.update(id=2)
    assert shop.ByNumber.objects.get(pk=1).value == "secret"


def test_a_record_that_is_moved_to_another_row_does_not_open():
    first, second = User.objects.create(email=A), User.objects.create(email=B)
    [(stolen,)] = sql("SELECT email FROM django_shop_user WHERE id = %s", first.pk)
    User.objects.filter(pk=first.pk).update(email=A)
    for forged in stolen, f"{str(first.pk).encode().hex()}:{stolen}":
        sql("UPDATE django_shop_user SET email = %s WHERE id = %s", forged, second.pk)
        for rows in User.objects.all(), User.objects.values("email"):
            with pytest.raises(RejectedError):
                list(rows)
        with pytest.raises(RejectedError):
            list(User.objects.raw("SELECT * FROM django_shop_user"))
    with pytest.raises(RejectedError) as raised:
        User.objects.get(pk=second.pk)
    assert raised.value.__notes__ == [f"in django_shop.User.email of the row {second.pk}"]
    User.objects.defer("email").get(pk=second.pk).delete()
    assert emails() == [A]


def test_a_new_row_is_written_by_one_insert(site):  # noqa: F811
    User.objects.create(email=A)
    writes = [one.split()[0] for one in site if "django_shop_user" in one and "WHERE 0" not in one]
    assert [verb for verb in writes if verb != "SELECT"] == ["INSERT"]


def test_the_id_of_a_deleted_row_is_not_used_again():
    user = User.objects.create(email=A)
    used = user.pk
    user.delete()
    assert User.objects.create(email=A).pk > used


def test_a_failed_insert_leaves_no_id_and_can_be_retried():
    User.objects.create(email=A)
    single, batch = User(email=A.upper()), [User(email=B), User(email=A)]
    with transaction.atomic():
        with pytest.raises(IntegrityError), transaction.atomic():
            single.save()
        with pytest.raises(IntegrityError), transaction.atomic():
            User.objects.bulk_create(batch)
        assert [user.pk for user in (single, *batch)] == [None] * 3
        User.objects.create(email=C)
        single.email = B
        single.save()
    assert emails() == [A, C, B]


def test_a_row_is_copied_and_pickled():
    User.objects.create(email=A, note="secret note")
    user = pickle.loads(pickle.dumps(copy.deepcopy(User.objects.get())))
    user.pk, user.email = None, B
    user.save()
    assert list(User.objects.values_list("note", flat=True)) == ["secret note"] * 2
    assert emails() == [A, B]
    rows = pickle.loads(pickle.dumps(User.objects.filter(email=B).values_list("email")))
    assert list(rows) == list(rows.all()) == [(B,)]


def test_saves_of_some_fields_keep_the_index():
    user = User.objects.create(email=A, phone="secret 1")
    user.email, user.phone = B, None
    user.save(update_fields=["email_index", "name"])
    assert emails() == [A]
    user.save(update_fields=["email", "phone"])
    assert emails() == [B]
    assert sql("SELECT phone, phone_index FROM django_shop_user") == [(None, None)]
    stale, partial = User.objects.defer("email").get(), User.objects.only("name").get()
    partial.email = C
    partial.save()
    stale.save()
    assert emails() == [C]
    user.refresh_from_db()
    assert (user.email, stale.email) == (C, C)


def test_bulk_create_and_bulk_update():
    users = User.objects.bulk_create([User(email=A), User(pk=10**6, email=C), User(email=B)], 1)
    assert [User.objects.get(pk=user.pk).email for user in users] == [A, C, B]
    for number, user in enumerate(users):
        user.email, user.city, user.phone = f"{number}.{user.email}", f"secret {number}", None
    assert User.objects.bulk_update(users, ["email", "city", "phone"], batch_size=2) == 3
    assert sorted(emails()) == [f"0.{A}", f"1.{C}", f"2.{B}"]
    assert User.objects.get(city="secret 2") == users[2]


def test_conflicts_in_bulk_create():
    first = User.objects.create(email=A)
    User.objects.bulk_create([User(email=A.upper()), User(email=B)], ignore_conflicts=True)

    def upsert(user, unique, *fields):
        options = {"unique_fields": [unique], "update_fields": fields}
        return User.objects.bulk_create([user], update_conflicts=True, **options)[0]

    again = upsert(User(email=A, name="Ada", city="secret city"), "email", "name", "city")
    assert User.objects.get(name="Ada", city="secret city") == first == again
    upsert(User(pk=first.pk, email=C), "pk", "email")
    with pytest.raises(UsageError, match="upsert"):
        upsert(User(email=B, note="secret"), "email", "note")
    with pytest.raises(FieldError, match="only together"):
        upsert(User(pk=first.pk, email=A), "pk", "email_index")
    assert emails() == [C, B]


def test_update_gives_each_row_its_own_record():
    team = shop.Team.objects.create(name="red")
    first, second = team.users.create(email=A), team.users.create(email=B)
    User.objects.create(email=C)
    assert User.objects.filter(team__name="red").update(note="secret", phone=Value("secret 1")) == 2
    assert User.objects.filter(email="nobody@example.com").update(note="secret too") == 0
    assert User.objects.exclude(pk=first.pk).update(city="secret city") == 2
    assert team.users.filter(email=A).update(email=A.upper()) == 1
    User.objects.update(phone=Case(When(pk=second.pk, then=Value("secret 2")), default=F("phone")))
    assert list(User.objects.order_by("pk").values_list("note", "phone", "city")) == [
        ("secret", "secret 1", None),
        ("secret", "secret 2", "secret city"),
        ("", None, "secret city"),
    ]
    assert emails() == [A.upper(), B, C]
    User.objects.update(phone=Case(When(pk=first.pk, then=Value("secret 3"))))
    assert User.objects.get(phone__isnull=False) == User.objects.get(phone="secret 3") == first
    with pytest.raises(IntegrityError):
        User.objects.update(email=A)
    User.objects.update(phone=None)
    assert sql("SELECT DISTINCT phone, phone_index FROM django_shop_user") == [(None, None)]


def test_update_leaves_a_row_that_began_to_match_meanwhile():
    User.objects.create(email=A, name="x")
    late = User.objects.create(email=B, note="secret own")

    def interfere(execute, statement, *rest):
        if statement.startswith("UPDATE"):
            sql("UPDATE django_shop_user SET name = 'x'")
        return execute(statement, *rest)

    with connection.execute_wrapper(interfere):
        assert User.objects.filter(name="x").update(note="secret new", name="y") == 1
    late.refresh_from_db()
    assert (late.note, late.name) == ("secret own", "x")


def test_update_of_too_many_rows_raises():
    shop.ByNumber.objects.bulk_create(shop.ByNumber(pk=number) for number in range(1001))
    with pytest.raises(UsageError, match="at most 1000 rows"):
        shop.ByNumber.objects.update(value="secret")
    assert shop.ByNumber.objects.filter(pk__gt=0).update(value="secret") == 1000
    assert shop.ByNumber.objects.filter(value="secret").count() == 1000


def test_values_that_the_database_would_compute_raise():
    user = User.objects.create(email=A)
    for change in (
        {"note": F("name")},
        {"note": F("email")},
        {"name": F("email")},
        {"city": Concat(Value("secret"), Value("!"))},
        {"note": Case(When(name="", then=Value("secret")))},
        {"note": Case(When(pk=user.pk, name="x", then=Value("secret")))},
        {"note": Case(When(pk=0, then=Value("secret")), default=Value("secret too"))},
        {"name": Subquery(User.objects.values("email")[:1])},
        {"email_index": b"0" * 16},
        {"email_index": None},
    ):
        with pytest.raises(FieldError):
            User.objects.update(**change)
    with pytest.raises(FieldError):
        User.objects.create(email=Upper(Value(B)))
    assert emails() == [A]


def test_a_wrong_value_is_refused_and_not_quoted():
    for field, value in ("one_int", "secret"), ("one_int", 1.5), ("one_text", b"secret"):
        with pytest.raises((TypeError, UsageError)) as raised:
            shop.Typed.objects.create(**{field: value})
        assert "secret" not in f"{raised.value} {raised.value.__context__}"
    assert shop.Typed.objects.create(one_int="12") == shop.Typed.objects.get(one_int="12")


def test_get_or_create_and_update_or_create():
    user, created = User.objects.get_or_create(email=A)
    assert created
    assert User.objects.get_or_create(email=A.upper()) == (user, False)
    assert User.objects.update_or_create({"email": B}, email=A) == (user, False)
    assert User.objects.update_or_create({"note": "secret"}, email=C)[1]
    assert emails() == [B, C]


def test_other_managers_work_or_raise():
    team = shop.Team.objects.create()
    User._base_manager.create(email=A)
    User._base_manager.update(email=B)
    shop.Guest.objects.bulk_create([shop.Guest(email=C)])
    shop.Account.objects.bulk_create([shop.Account(username="secret")])
    shop.Hiding.objects.create(value="secret")
    shop.Hiding.everything.bulk_create([shop.Hiding(value="secret")])
    for manager in team.users, User._base_manager, shop.Hiding.objects:
        with pytest.raises(UsageError, match="EncryptedQuerySet"):
            manager.bulk_create([manager.model()])
    assert emails() == [B, C]
    assert shop.Account.objects.get().username == "secret"
    raw = shop.Hiding.objects.raw("SELECT * FROM django_shop_hiding")
    assert [one.loaded["value"] for one in raw] == ["secret"] * 2


def test_inheritance_over_two_tables():
    User.objects.create(email=C)
    boss = shop.Manager.objects.create(email=A, salary=10)
    assert shop.Manager.objects.filter(salary=10).update(salary=20, note="secret") == 1
    boss.refresh_from_db()
    boss.email, boss.salary = B, boss.salary + 1
    shop.Manager.objects.bulk_update([boss], ["email", "salary"])
    assert shop.Manager.objects.values_list("salary", "note").get(email=B) == (21, "secret")
    assert User.objects.select_related("manager").get(manager__salary=21).manager.salary == 21
    with pytest.raises(IntegrityError):
        shop.Manager.objects.create(email=C, salary=1)
    assert emails() == [C, B]


def test_a_change_in_place_is_saved():
    shop.Typed.objects.create(one_json={"a": []}, many_int=[1])
    row = shop.Typed.objects.get()
    row.one_json["a"].append("secret")
    row.many_int.append(None)
    row.save()
    assert shop.Typed.objects.values_list("one_json", "many_int").get() == (
        {"a": ["secret"]},
        [1, None],
    )


def test_async_calls():
    async def work():
        try:
            user = await User.objects.acreate(email=A)
            await User.objects.abulk_create([User(email=B)])
            await User.objects.filter(email=A).aupdate(email=C)
            await user.arefresh_from_db()
            return user.email, {one.email async for one in User.objects.filter(email__in=[B, C])}
        finally:
            await sync_to_async(connections.close_all)()

    assert asyncio.run(work()) == (C, {B, C})


def test_missing_keys_store_nothing():
    for keys, error in [
        (None, ImproperlyConfigured),
        (sealwright.Keys("absent", "index"), FileNotFoundError),
        (sealwright.Keys("keys"), UsageError),
    ]:
        with override_settings(SEALWRIGHT_KEYS=keys), pytest.raises(error):
            User.objects.create(email=A)
    assert emails() == []


def test_a_library_that_writes_its_own_sql_is_refused():
    with pytest.raises(FieldError, match="outside a save"):
        User._meta.get_field("phone").get_db_prep_save("secret", connection)


def test_another_database_draws_its_own_ids(tmp_path):
    both = {"default": {}, "other": new_database("sqlite", tmp_path)}
    connections.settings["other"] = connections.configure_settings(both)["other"]
    try:
        with connections["other"].schema_editor() as editor:
            editor.create_model(shop.Team)
            editor.create_model(User)
        User.objects.create(email=C)
        others = User.objects.using("other")
        assert others.create(email=A).pk == 1
        assert others.bulk_create([User(email=B)])[0].pk == 2
        assert others.filter(email=B).update(note="secret") == 1
        sealwright.Keyring.rotate_file("keys")
        assert backfill(User, using="other").moved == 2
        assert others.get(email=B).note == "secret"
        assert backfill(User).moved == 1
        # The copy's index is that of the value which is loaded for it.
        User.objects.create(pk=50, email="old.secret@example.com")
        partial = User.objects.defer("email").get(pk=50)
        User.objects.filter(pk=50).update(email="new.secret@example.com")
        partial.save(using="other", force_insert=True)
        assert others.get(email="new.secret@example.com").pk == 50
    finally:
        connections["other"].close()
        del connections["other"], connections.settings["other"]
