"""A local Spark with two Python workers."""

import sys

import pytest
from pyspark.sql import SparkSession

from sealwright import Keyring

KEYRING = Keyring.generate()


def assert_no_key(data):
    key = KEYRING.primary
    for form in (key.to_text().encode(), key.expose_bytes(), key.expose_bytes().hex().encode()):
        assert form not in data


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    (folder / "events").mkdir()
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": folder / "warehouse",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.compress": "false",
        "spark.eventLog.dir": folder / "events",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        # Only the workers, which inherit it from the JVM, will have this variable.
        patch.setenv("TEST_KEYRING", KEYRING.to_text())
        patch.setenv("KEYRING_PASSPHRASE", "words")
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()
    files = [path for path in (folder / "events").rglob("*") if path.is_file()]
    log = b"".join(path.read_bytes() for path in files)
    assert b"sealwright_encrypt" in log
    assert_no_key(log)
