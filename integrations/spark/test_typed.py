"""Typed columns in Spark."""

import datetime as dt
import uuid
from decimal import Decimal

import pytest
from conftest import KEYRING
from pyspark.errors import AnalysisException, PythonException
from pyspark.sql import functions as F

from sealwright import Key, Records, UsageError, record_to_text
from sealwright.spark import SparkRecords

ID = uuid.UUID(int=2**127 + 0xABC)
INSTANT = dt.datetime(2024, 5, 1, 10, 0, 0, 250_000, dt.UTC)

# A type, a value in Spark's SQL and in Python, and the type that decrypting usually gives.
CASES = [
    ("bytes", "X'ff00'", b"\xff\0", "binary"),
    ("text", "'größe' COLLATE UTF8_LCASE", "größe", "string"),
    ("bool", "true", True, "boolean"),
    ("int", "-2S", -2, "bigint"),
    ("float", "1.5F", 1.5, "double"),
    ("date", "DATE'1500-03-01'", dt.date(1500, 3, 1), "date"),
    ("timestamp", "TIMESTAMP'2024-05-01 12:00:00.25+02:00'", INSTANT, "timestamp"),
    ("local_timestamp", "TIMESTAMP_NTZ'2024-05-01 12:00'", dt.datetime(2024, 5, 1, 12), None),
    ("decimal", "-12.50BD", Decimal("-12.5"), "decimal(38,18)"),
    ("uuid", f"'{ID}'", ID, "string"),
    ("list[int]", "array(1, null)", [1, None], "array<bigint>"),
    ("list[timestamp]", "array(TIMESTAMP'2024-05-01 10:00:00.25Z')", [INSTANT], "array<timestamp>"),
    ("list[uuid]", f"array('{ID}')", [ID], "array<string>"),
]


def typed(name, kind="deterministic", **options):
    return SparkRecords("p", kind, keyring_env="TEST_KEYRING", type=name, **options)


@pytest.fixture
def far_from_utc(spark):
    spark.conf.set("spark.sql.session.timeZone", "Asia/Kolkata")
    yield
    spark.conf.unset("spark.sql.session.timeZone")


def test_each_type_gives_the_records_of_single_calls_and_comes_back(spark, far_from_utc):
    frame = spark.range(7, 9, numPartitions=1).selectExpr(
        "id", *(f"if(id = 7, {case[1]}, null) AS c{i}" for i, case in enumerate(CASES))
    )
    columns = {f"c{i}": typed(case[0]) for i, case in enumerate(CASES)}
    sealed = frame.withColumns({f"s{c}": it.encrypt(c, "id") for c, it in columns.items()})
    opened = sealed.withColumns({f"o{c}": it.decrypt(f"s{c}", "id") for c, it in columns.items()})
    same = [
        F.col(f"o{c}").eqNullSafe(F.col(c).cast(opened.schema[f"o{c}"].dataType)) for c in columns
    ]
    row, nulls = opened.select(F.array(*(f"s{c}" for c in columns)), F.array(*same)).collect()

    expected = [Records.deterministic(KEYRING, "p", case[0]).encrypt(case[2], 7) for case in CASES]
    assert tuple(row) == (expected, [True] * len(CASES))
    assert tuple(nulls) == ([None] * len(CASES), [True] * len(CASES))
    usual = [case[3] or "timestamp_ntz" for case in CASES]
    assert [dict(opened.dtypes)[f"o{c}"] for c in columns] == usual


def test_a_named_type_json_padding_and_the_text_form(spark):
    prices, documents = typed("decimal", pad_to=32), typed("json", "randomized")
    text = record_to_text(Records.deterministic(KEYRING, "p", "decimal", 8).encrypt(Decimal(3)))
    frame = spark.createDataFrame([(text, '{"a": 1}')], ["price", "document"]).select(
        prices.decrypt("price", spark_type="decimal(5,2)"),
        prices.decrypt(
            prices.reencrypt(prices.encrypt(F.lit(Decimal(4)))), spark_type="decimal(1,0)"
        ),
        documents.decrypt(documents.encrypt("document")),
    )
    assert frame.dtypes[0] == ("sealwright_decrypt(price)", "decimal(5,2)")
    assert tuple(frame.first()) == (3, 4, '{"a": 1}')


@pytest.mark.parametrize(
    ("name", "value", "found"),
    [
        ("int", "'1'", "string"),
        ("int", "1.0D", "double"),
        ("text", "1", "int"),
        ("timestamp", "TIMESTAMP_NTZ'2024-05-01'", "timestamp_ntz"),
        ("local_timestamp", "TIMESTAMP'2024-05-01'", "timestamp"),
        ("list[int]", "array(array(1))", "array<array<int>>"),
    ],
)
def test_a_wrong_type_is_found_when_the_query_is_planned(spark, name, value, found):
    frame = spark.range(0).selectExpr(f"{value} AS value")
    with pytest.raises(AnalysisException) as caught:
        frame.select(typed(name).encrypt("value"))
    assert f"sealwright expected {name}, not {found}'" in str(caught.value)


def test_so_are_wrong_ids_records_and_settings(spark):
    frame, numbers = spark.range(0), typed("int")
    for column in numbers.encrypt("id", F.lit(1.5)), numbers.decrypt("id"), numbers.reencrypt("id"):
        with pytest.raises(AnalysisException, match="sealwright expected"):
            frame.select(column)
    with pytest.raises(TypeError, match="cannot become"):
        numbers.decrypt("id", spark_type="string")
    for name, kind, options in [
        ("integer", "randomized", {}),
        ("json", "deterministic", {}),
        ("int", "compact", {"stretch": 4}),
    ]:
        with pytest.raises(UsageError):
            typed(name, kind, **options)


def test_a_missing_key_fails_the_job_unless_it_is_asked_not_to(spark):
    other = Key.generate()
    record = F.lit(Records.deterministic(other, "p", "int").encrypt(1))
    with pytest.raises(PythonException, match=other.id):
        spark.range(1).select(typed("int").decrypt(record, errors="null")).collect()
    assert (
        spark.range(1).select(typed("int").decrypt(record, missing_keys="null")).first()[0] is None
    )
