"""The column functions on a local Spark with two Python workers."""

import functools
import os
import re
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import KEYRING, assert_no_key
from pyspark import cloudpickle
from pyspark.errors import PythonException
from pyspark.sql import functions as F

from sealwright import Keyring, PassphraseCost, Records, UsageError
from sealwright.spark import SparkRecords

ROWS = 25_000


@pytest.fixture
def keyring_path(tmp_path):
    KEYRING.save(tmp_path / "app.keys")
    return tmp_path / "app.keys"


@pytest.fixture
def locked_path(tmp_path):
    cost = PassphraseCost(64, 1, 1)
    KEYRING.save(tmp_path / "locked.keys", passphrase="words", passphrase_cost=cost)
    return tmp_path / "locked.keys"


@pytest.fixture
def fetch(locked_path):
    """A function that unlocks the keyring, and notes its process in the file `calls` beside it."""

    def fetch(version=None):
        with open(locked_path.with_name("calls"), "a") as calls:
            print(os.getpid(), file=calls)
        return Keyring.load(locked_path, passphrase=os.environ["KEYRING_PASSPHRASE"])

    return fetch


def test_encrypt_join_store_and_decrypt(spark, keyring_path, tmp_path):
    emails = SparkRecords("email", "deterministic", keyring_path=keyring_path)
    notes = SparkRecords("note", keyring_env="TEST_KEYRING")
    email = F.format_string("user%d@example.com", "id")
    users = spark.range(ROWS, numPartitions=2).select(
        F.col("id").cast("string").alias("user"),
        emails.encrypt(email).alias("email"),
        F.when(F.col("id") % 5 > 0, F.format_string("note é%d", "id")).alias("note"),
        F.arrow_udf(lambda ids: pa.repeat(os.getpid(), len(ids)), "long")("id").alias("pid"),
    )
    users = users.withColumn("note", notes.encrypt("note", "user"))
    orders = spark.range(0, ROWS, 3, 2).select("id", emails.encrypt(email).alias("email"))
    joined = users.join(orders, "email")
    joined.write.parquet(str(tmp_path / "joined"))

    stored = pq.read_table(tmp_path / "joined")
    assert len(set(stored["pid"].to_pylist())) >= 2
    assert not any(b"example" in record for record in stored["email"].to_pylist())
    opened = spark.read.parquet(str(tmp_path / "joined")).select(
        "id", emails.decrypt("email"), notes.decrypt("note", "user", text=True)
    )
    assert sorted(map(tuple, opened.collect())) == [
        (i, b"user%d@example.com" % i, f"note é{i}" if i % 5 else None) for i in range(0, ROWS, 3)
    ]
    assert_no_key(joined._jdf.queryExecution().toString().encode())


def test_a_bad_record_fails_the_job_or_becomes_null(spark, keyring_path):
    codes = SparkRecords("code", "compact", stretch=8, keyring_path=keyring_path)
    frame = spark.createDataFrame([(codes.load().encrypt(b"good"),), (b"bad",)], "code binary")
    lenient = frame.select(codes.decrypt("code", text=True, errors="null"))
    assert [row[0] for row in lenient.collect()] == ["good", None]
    with pytest.raises(PythonException, match="the record is not authentic") as caught:
        frame.select(codes.decrypt("code")).collect()
    assert_no_key(str(caught.value).encode())


def test_rows_that_are_left_out_are_decrypted_unless_the_input_is_masked(spark, keyring_path):
    notes = SparkRecords("note", keyring_path=keyring_path)
    rows = [(True, notes.load().encrypt(b"sealed")), (False, b"plain")]
    frame = spark.createDataFrame(rows, "sealed boolean, note binary")
    with pytest.raises(PythonException, match="not authentic"):
        frame.select(F.when(frame.sealed, notes.decrypt("note"))).collect()
    masked = F.coalesce(notes.decrypt(F.when(frame.sealed, frame.note)), "note")
    assert [row[0] for row in frame.select(masked).collect()] == [b"sealed", b"plain"]

    wanted = spark.createDataFrame([(True,)], "sealed boolean")
    joined = frame.join(wanted, "sealed")
    with pytest.raises(PythonException, match="not authentic"):
        joined.where(notes.decrypt("note") == b"sealed").collect()
    assert joined.where(notes.decrypt("note", errors="null") == b"sealed").count() == 1


def test_a_missing_key_is_named(spark, keyring_path):
    lost = Keyring.generate()
    record = Records.randomized(lost, "note").encrypt(b"value")
    notes = SparkRecords("note", keyring_path=keyring_path)
    with pytest.raises(PythonException, match=f"UnknownKeyError.*{lost.primary.id}"):
        spark.range(1).select(notes.decrypt(F.lit(record))).collect()


def test_running_workers_see_a_rotation(spark, keyring_path):
    emails = SparkRecords("email", "deterministic", keyring_path=keyring_path)
    old = spark.range(1).select(emails.encrypt(F.lit("value"))).first()[0]
    Keyring.rotate_file(keyring_path)
    new = spark.range(1).select(emails.reencrypt(F.lit(old))).first()[0]
    assert emails.load().lookup_values(b"value") == [new, old]


def test_randomized_columns_are_never_merged(spark, keyring_path):
    notes = SparkRecords("note", keyring_path=keyring_path)
    first, second = spark.range(1).select(*(notes.encrypt(F.lit("a")) for _ in "12")).first()
    assert first != second


def test_each_worker_calls_a_function_once(spark, fetch, tmp_path):
    emails = SparkRecords("email", "deterministic", keyring_function=fetch)
    notes = SparkRecords("note", keyring_function=fetch)
    value, pids = F.col("id").cast("string"), []
    for _job in range(2):
        # Four tasks of two batches each.
        frame = spark.range(48_000, numPartitions=4).select(
            emails.encrypt(value).alias("email"),
            notes.decrypt(notes.encrypt(value), text=True).alias("note"),
            F.arrow_udf(lambda ids: pa.repeat(os.getpid(), len(ids)), "long")("id").alias("pid"),
        )
        table = frame.toArrow()
        pids += set(table["pid"].to_pylist())
        opened = Records.deterministic(KEYRING, "email").decrypt_column(table["email"], text=True)
        assert opened == table["note"]
    calls = Counter(map(int, (tmp_path / "calls").read_text().split()))
    assert set(calls.values()) == {1}
    # A task may chain several workers. Together they served more tasks than there were calls.
    assert set(pids) <= set(calls)
    assert 2 <= len(calls) < 8
    assert_no_key(frame._jdf.queryExecution().toString().encode())


def test_a_changed_function_is_called_anew_and_sees_a_rotation(spark, fetch, locked_path):
    def key_ids(function):
        column = SparkRecords("note", keyring_function=function).encrypt(F.lit("value"))
        records = spark.range(4, numPartitions=4).select(column).collect()
        return {record[:4].hex() for [record] in records}

    assert key_ids(functools.partial(fetch, 1)) == {KEYRING.primary.id}
    rotated = Keyring.rotate_file(locked_path, passphrase="words")
    assert key_ids(functools.partial(fetch, 2)) == {rotated.primary.id}


def test_a_functions_failure_fails_the_job_and_is_not_kept(spark, fetch, locked_path, monkeypatch):
    notes = SparkRecords("note", keyring_function=fetch)
    frame = spark.range(1).select(notes.encrypt(F.lit("value")))
    away = locked_path.rename(locked_path.with_name("away"))
    with pytest.raises(PythonException, match="FileNotFoundError"):
        frame.collect()
    # Spark ends a worker whose task has failed, so this process stands in for one that goes on.
    monkeypatch.setenv("KEYRING_PASSPHRASE", "words")
    batch = notes._for_workers().load
    with pytest.raises(FileNotFoundError):
        batch()
    away.rename(locked_path)
    assert batch().decrypt(frame.first()[0]) == b"value"
    assert_no_key(cloudpickle.dumps(notes))


def test_a_column_that_is_pickled_late_keeps_its_own_keyring(tmp_path, monkeypatch):
    # Spark Connect pickles a column's function only when the query runs.
    def keep(batch, _type):
        return lambda _column: batch

    monkeypatch.setattr("sealwright.spark.arrow_udf", keep)
    keyrings, columns = {}, {}
    for tenant in "ab":
        keyrings[tenant] = Keyring.generate()
        keyrings[tenant].save(tmp_path / tenant)
    current = {}
    emails = SparkRecords(
        "email", "deterministic", keyring_function=lambda: Keyring.load(current["path"])
    )
    for tenant in "ab":
        current["path"] = tmp_path / tenant
        columns[tenant] = emails.encrypt("email")
    for tenant in "ab":
        batch = cloudpickle.loads(cloudpickle.dumps(columns[tenant]))
        [record] = batch(pa.array(["value"])).to_pylist()
        assert record[:4].hex() == keyrings[tenant].primary.id


def test_a_function_must_fetch_a_keyring_and_not_carry_one():
    text = KEYRING.to_text()
    with pytest.raises(UsageError, match="carries a secret key") as caught:
        SparkRecords("note", keyring_function=lambda: Keyring.parse(text))
    assert_no_key(str(caught.value).encode())
    with pytest.raises(TypeError, match="cannot be pickled"):
        SparkRecords("note", keyring_function=lambda: KEYRING)
    with pytest.raises(TypeError, match="a function, not Keyring"):
        SparkRecords("note", keyring_function=KEYRING)
    with pytest.raises(TypeError, match="must return a Keyring, not str"):
        SparkRecords("note", keyring_function=str).load()


def test_the_manual_runs(spark, keyring_path, locked_path):
    manual = (Path(__file__).parents[2] / "docs/spark.md").read_text(encoding="utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    assert examples
    given = {"spark": spark, "keyring_path": keyring_path, "locked_path": locked_path}
    exec("\n".join(examples), given)


def test_no_key_is_pickled_even_after_loading(keyring_path):
    emails = SparkRecords("email", keyring_path=keyring_path)
    emails.load()
    assert_no_key(cloudpickle.dumps(emails))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"keyring_path": "a", "keyring_env": "B"},
        {"keyring_path": "a", "keyring_function": Keyring.generate},
        {"keyring_env": KEYRING.to_text()},
        {"keyring_env": "B", "kind": "compact"},
        {"keyring_env": "B", "kind": "compact", "stretch": 0},
        {"keyring_env": "B", "kind": "other"},
    ],
)
def test_bad_settings_are_refused_on_the_driver(options):
    with pytest.raises(UsageError):
        SparkRecords("purpose", **options)


def test_a_missing_variable_is_named():
    with pytest.raises(UsageError, match="TEST_KEYRING is not set"):
        SparkRecords("purpose", keyring_env="TEST_KEYRING").load()
