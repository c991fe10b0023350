"""Prints the table of sizes in docs/python/parquet.md."""

import io
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import sealwright
from sealwright import parquet

ROWS = 1_000_000
HIDDEN = ["email", "country"]

keyring = sealwright.Keyring.generate()
random = np.random.default_rng(1)
countries = ["US", "DE", "GB", "FR", "IN", "BR", "JP", "CA"]
orders = pa.table(
    {
        "id": np.arange(ROWS),
        "at": np.datetime64("2025-01-01", "ms") + random.integers(0, 60_000, ROWS).cumsum(),
        "cents": random.lognormal(8, 1, ROWS).astype("int64"),
        "email": [f"user{n}@example.com" for n in random.integers(0, 200_000, ROWS)],
        "country": random.choice(countries, ROWS),
    }
)


def hidden(table: pa.Table) -> list[str]:
    return [name for name in HIDDEN if name in table.column_names]


def whole_file(table: pa.Table, file: io.BytesIO) -> None:
    with sealwright.open(file, "wb", keyring) as sealed:
        pq.write_table(table, sealed)


def records(kind: Callable[..., sealwright.Records]) -> Callable[[pa.Table, io.BytesIO], None]:
    def write(table: pa.Table, file: io.BytesIO) -> None:
        for name in hidden(table):
            column = kind(keyring, name).encrypt_column(table[name])
            table = table.set_column(table.column_names.index(name), name, column)
        pq.write_table(table, file)

    return write


WAYS: dict[str, Callable[[pa.Table, io.BytesIO], None]] = {
    "plain Parquet": pq.write_table,
    "`sealwright.parquet`, all columns": lambda table, file: parquet.write_table(
        table, file, keyring
    ),
    "`sealwright.parquet`, chosen columns": lambda table, file: parquet.write_table(
        table, file, keyring, columns=hidden(table), plaintext_footer=True
    ),
    "a whole file": whole_file,
    "deterministic records": records(sealwright.Records.deterministic),
    "randomized records": records(sealwright.Records.randomized),
}


def size(way: str, table: pa.Table) -> int:
    file = io.BytesIO()
    WAYS[way](table, file)
    return file.tell()


for way in WAYS:
    cells = [way]
    for table in (orders, orders.select(["country"])):
        found = size(way, table)
        cells += [f"{found:,}", f"{found / size('plain Parquet', table):.3f}"]
    print("|", " | ".join(cells), "|")
