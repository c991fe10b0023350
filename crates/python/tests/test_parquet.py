import contextlib
import gc
import io
import itertools
import json
import os
import pickle
import re
from pathlib import Path

import duckdb
import fsspec
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from manual import run
from pyarrow.parquet import encryption

import sealwright
from sealwright import Keyring, RejectedError, UnknownKeyError, UsageError, _parquet_keys, parquet

TABLE = pa.table(
    {
        "id": [1, 2, 3, 4],
        "day": ["mon", "tue", "mon", "tue"],
        "email": ["SECRET-ada", None, "SECRET-bo", "SECRET-cy"],
        "home": [{"city": "SECRET-city", "phones": ["SECRET-phone"]}] * 4,
    }
)
HIDDEN = ["email", "home"]
MODES = {
    "all": {},
    "columns": {"columns": HIDDEN},
    "plaintext-footer": {"columns": HIDDEN, "plaintext_footer": True},
}
every_mode = pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
FILE = Path("t.parquet")


def key_material(path):
    """What a file shows of its keys without any."""
    return [json.loads(each) for each in re.findall(rb'\{"keyMat.*?\}', Path(path).read_bytes())]


def files_in(folder):
    return sorted(Path(folder).rglob("*.parquet"))


class Specified(encryption.KmsClient):
    """A key service as docs/spec/parquet.md reads."""

    def __init__(self, keyring):
        super().__init__()
        self.records = sealwright.Records.randomized(keyring, "sealwright.parquet")
        self.keys = []

    def unwrap_key(self, wrapped, name):
        self.keys.append(self.records.decrypt(sealwright.record_from_text(wrapped), name.encode()))
        return self.keys[-1]

    def read(self, path):
        factory = encryption.CryptoFactory(lambda _: self)
        properties = factory.file_decryption_properties(encryption.KmsConnectionConfig())
        with pq.ParquetFile(path, decryption_properties=properties, pre_buffer=False) as file:
            return file.read(use_threads=False)


def test_the_guide_runs():
    run("python/parquet.md")


@pytest.mark.parametrize("sample", ["all-columns.parquet", "some-columns.parquet"])
def test_the_frozen_samples_open(root, sample):
    folder = root / "tools/compat/samples"
    keyring = Keyring.load(folder / "parquet.keys")
    assert parquet.read_table(folder / sample, keyring, name="users").to_pydict() == {
        "id": [1, 2, 3],
        "email": ["ada@example.com", None, "bo@example.com"],
    }


def test_pages_are_of_the_version_that_java_decrypts_unless_another_is_asked_for(keyring):
    def first_page_type(path):
        return path.read_bytes()[5] // 2

    options = {"columns": HIDDEN, "use_dictionary": False}
    parquet.write_table(TABLE, FILE, keyring, **options)
    parquet.write_to_dataset(TABLE, "d", keyring, **options)
    assert first_page_type(FILE) == first_page_type(files_in("d")[0]) == 0
    parquet.write_table(TABLE, FILE, keyring, data_page_version="2.0", **options)
    assert first_page_type(FILE) == 3


@every_mode
def test_a_file_comes_back_and_shows_no_value_or_statistic(keyring, mode):
    options = {"compression": "none", "write_page_index": True, "row_group_size": 2}
    pq.write_table(TABLE, FILE, **options)
    assert b"SECRET" in FILE.read_bytes()
    parquet.write_table(TABLE, FILE, keyring, **mode, **options)
    assert b"SECRET" not in FILE.read_bytes()
    assert (b"mon" in FILE.read_bytes()) == bool(mode)
    assert parquet.read_table(FILE, keyring) == TABLE
    found = parquet.read_table(FILE, keyring, columns=["id"], filters=[("email", "=", "SECRET-bo")])
    assert found.to_pydict() == {"id": [3]}


@every_mode
def test_file_objects_buffers_and_empty_tables(keyring, mode):
    for table in (TABLE, TABLE.slice(0, 0)):
        file = io.BytesIO()
        parquet.write_table(table, file, keyring.primary, **mode)
        assert parquet.read_table(file, keyring) == table
        assert parquet.read_table(pa.py_buffer(file.getvalue()), keyring) == table


@every_mode
def test_a_partitioned_dataset_has_keys_for_each_file(keyring, mode):
    parquet.write_to_dataset(TABLE, "d", keyring, partition_cols=["day"], **mode)
    files = files_in("d")
    assert [file.parent.name for file in files] == ["day=mon", "day=tue"]
    assert not any(b"SECRET" in file.read_bytes() for file in files)
    assert len({key_material(file)[-1]["wrappedDEK"] for file in files}) == 2
    assert parquet.read_table("d", keyring).select(TABLE.column_names).sort_by("id") == TABLE
    found = parquet.dataset("d", keyring)
    assert found.count_rows(ds.field("email") > "SECRET-b") == 2
    assert sum(len(batch) for batch in found.to_batches()) == 4
    assert parquet.read_table(files, keyring).num_rows == 4


def test_filters_leave_other_partitions_unopened(keyring):
    parquet.write_to_dataset(TABLE, "d", keyring, partition_cols=["day"])
    files_in("d")[1].write_bytes(b"not Parquet")
    assert parquet.read_table("d", keyring, filters=[("day", "=", "mon")]).num_rows == 2
    assert parquet.read_table("d", keyring, filters=ds.field("day") == "wed").num_rows == 0
    with pytest.raises(pa.ArrowInvalid):
        parquet.read_table("d", keyring)


def test_pandas_keeps_its_index_and_types(keyring):
    frame = pd.DataFrame({"plan": pd.Categorical(["a", "b"])}, index=pd.Index([7, 9], name="id"))
    frame.to_parquet(FILE, encryption_properties=parquet.encryption_properties(keyring))
    pd.testing.assert_frame_equal(parquet.read_table(FILE, keyring).to_pandas(), frame)


@every_mode
def test_the_keys_are_wrapped_as_specified_and_stored_in_no_other_way(keyring, mode):
    parquet.write_table(TABLE, FILE, keyring, name="users", **mode)
    service = Specified(keyring)
    assert service.read(FILE) == TABLE
    (key,) = service.keys
    assert len(key) == (16 if mode else 32)
    for material in key_material(FILE):
        assert (material["masterKeyID"], material["doubleWrapping"]) == ("users", bool(mode))
        if mode:  # Base64 of a nonce, 32 bytes and a tag
            assert len(material["wrappedDEK"]) == (12 + 32 + 16) * 4 // 3
    assert key not in FILE.read_bytes()


@every_mode
def test_a_dataset_holds_no_keyring_and_pickles_without_keys(keyring, mode):
    parquet.write_table(TABLE, FILE, keyring, **mode)
    found = parquet.dataset(FILE, keyring)
    gc.collect()
    assert all(service.records is None for service in _parquet_keys._idle)
    assert found.to_table() == TABLE
    with pytest.raises(OSError, match=r"(?i)decrypt"):
        pickle.loads(pickle.dumps(found)).to_table()
    with pytest.raises(TypeError, match="pickle"):
        pickle.dumps(parquet.encryption_properties(keyring, **mode))


@every_mode
def test_no_cache_outlasts_a_rotation(keyring, mode):
    rotated = keyring.rotated()
    retired = rotated.retired(keyring.primary.id)
    parquet.write_to_dataset(TABLE, "old", keyring, **mode)
    still_open = parquet.dataset("old", rotated)
    parquet.write_to_dataset(still_open, "new", rotated, **mode)
    for folder, keys, missing in [("old", retired, keyring), ("new", keyring, rotated)]:
        with pytest.raises(UnknownKeyError, match=f"file names key {missing.primary.id}") as caught:
            parquet.read_table(folder, keys)
        assert caught.value.key_id == missing.primary.id
    assert parquet.read_table("new", retired) == still_open.to_table() == TABLE


def test_a_rotation_keeps_the_columns_that_the_first_file_lacks(keyring):
    Path("old").mkdir()
    parquet.write_table(pa.table({"id": [0], "home": [{"city": "a"}]}), "old/1.parquet", keyring)
    parquet.write_table(TABLE, "old/2.parquet", keyring)
    parquet.write_to_dataset(parquet.dataset("old", keyring), "new", keyring)
    found = parquet.read_table("new", keyring).select(TABLE.column_names).sort_by("id")
    assert (found["email"][0].as_py(), found.slice(1)) == (None, TABLE)
    assert parquet.read_table("old", keyring, schema=TABLE.select(["id"]).schema).num_columns == 1


def test_threads_with_different_keyrings_do_not_mix(pool):
    def work(number):
        keyring, folder = Keyring.generate(), f"d{number}"
        parquet.write_to_dataset(TABLE, folder, keyring, partition_cols=["id"], columns=HIDDEN)
        return parquet.read_table(folder, keyring).num_rows

    assert list(pool.map(work, range(16))) == [4] * 16


@every_mode
def test_a_file_of_another_name_is_refused_even_if_renamed_inside(keyring, mode):
    parquet.write_table(TABLE, FILE, keyring, name="staff", **mode)
    with pytest.raises(RejectedError, match="under the name 'users'"):
        parquet.read_table(FILE, keyring, name="users")
    FILE.write_bytes(FILE.read_bytes().replace(b'"staff"', b'"users"'))
    with pytest.raises(RejectedError, match="authentic"):
        parquet.read_table(FILE, keyring, name="users")


@every_mode
@pytest.mark.parametrize("position", [0, 1])
def test_a_plain_file_is_refused_anywhere_in_a_dataset(keyring, mode, position):
    parquet.write_to_dataset(TABLE, "d", keyring, partition_cols=["day"], **mode)
    earlier = parquet.dataset("d", keyring)
    plain = files_in("d")[position]
    pq.write_table(TABLE.drop_columns("day"), plain)
    for source in ("d", plain, io.BytesIO(plain.read_bytes())):
        with pytest.raises(RejectedError, match="is not encrypted"):
            parquet.read_table(source, keyring)
    with pytest.raises((OSError, pa.ArrowInvalid)):
        earlier.to_table()


@pytest.mark.parametrize("value", ["forged", "__HIVE_DEFAULT_PARTITION__"])
def test_a_folders_name_does_not_replace_a_column_of_the_file(keyring, value):
    folder = Path(f"d/year=2026/email={value}/shop=__HIVE_DEFAULT_PARTITION__")
    folder.mkdir(parents=True)
    parquet.write_table(TABLE, folder / FILE, keyring)
    partitioning = ds.partitioning(
        pa.schema({"year": pa.int16(), "email": pa.string(), "shop": pa.string()}), flavor="hive"
    )
    found = parquet.read_table("d", keyring, partitioning=partitioning)
    assert found.select(TABLE.column_names) == TABLE
    assert (found["year"].to_pylist(), found["shop"].null_count) == ([2026] * 4, 4)
    filters = [("email", "=", value)]
    assert not parquet.read_table("d", keyring, partitioning=partitioning, filters=filters)


def test_the_unauthenticated_algorithm_is_refused(keyring):
    parquet.write_table(TABLE, FILE, keyring)
    data = FILE.read_bytes()
    start = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    stop = data.index(b"}\0", data.index(b'{"keyMat')) + 1
    # Field 1 once more, by its full id, now with the union's second member.
    again = b"\x0c\x02\x2c" + data[start + 2 : start + 15]
    length = (len(data) - 8 - start + len(again)).to_bytes(4, "little")
    for changed in (
        data[: start + 1] + b"\x2c" + data[start + 2 :],
        data[:stop] + again + data[stop:-8] + length + b"PARE",
    ):
        with pytest.raises(RejectedError, match="AES_GCM_V1"):
            parquet.dataset(pa.py_buffer(changed), keyring)


@pytest.mark.parametrize("mode", [{}, {"columns": ["id"], "plaintext_footer": True}])
def test_no_changed_byte_changes_the_data(keyring, mode):
    table = TABLE.select(["id"])
    parquet.write_table(table, FILE, keyring, store_schema=False, **mode)
    data, refused = FILE.read_bytes(), 0
    for at in range(len(data)):
        changed = data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
        try:
            assert parquet.read_table(pa.py_buffer(changed), keyring) == table
        except (RejectedError, OSError, pa.ArrowException):
            refused += 1
    assert refused > 0.9 * len(data)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"columns": ["emial"]}, UsageError, "no column 'emial'"),
        ({"columns": ["home.city"]}, UsageError, "as a whole"),
        ({"columns": ["a.b"]}, UsageError, "has a dot"),
        ({"columns": [" id"]}, UsageError, "misreads"),
        ({"columns": ["id,day"]}, UsageError, "misreads"),
        ({"columns": []}, UsageError, "empty"),
        ({"columns": "email"}, TypeError, "list of names"),
        ({"columns": [0]}, TypeError, "must be str"),
        ({"plaintext_footer": True}, UsageError, "needs columns"),
        ({"name": "a:b"}, UsageError, "name must be"),
        ({"name": ""}, UsageError, "name must be"),
        ({"metadata_collector": []}, UsageError, "statistics"),
        ({"encryption_properties": None}, UsageError, "from the keyring"),
        ({"bloom_filter_options": {"email": True}}, UsageError, "Bloom"),
    ],
)
def test_a_bad_argument_touches_nothing(keyring, arguments, error, message):
    table = TABLE
    for name in ("a.b", " id", "id,day"):
        table = table.append_column(name, TABLE["home"])
    FILE.write_bytes(b"old")
    with pytest.raises(error, match=message):
        parquet.write_table(table, FILE, keyring, **arguments)
    with pytest.raises(error, match=message):
        parquet.write_to_dataset(table, "d", keyring, **arguments)
    assert (list(Path().iterdir()), FILE.read_bytes()) == ([FILE], b"old")


@pytest.mark.parametrize("protocol", [None, "file", "memory"])
def test_an_option_that_pyarrow_refuses_leaves_the_old_file(keyring, tmp_path, protocol):
    path = str(tmp_path / FILE)
    place = {"filesystem": protocol and fsspec.filesystem(protocol)}
    parquet.write_table(TABLE, path, keyring, **place)
    with pytest.raises(pa.ArrowException, match="snapy"):
        parquet.write_table(TABLE, path, keyring, compression="snapy", **place)
    assert parquet.read_table(path, keyring, **place) == TABLE


def test_a_full_disk_leaves_the_old_file(in_new_interpreter):
    FILE.write_bytes(b"old")
    code = """
        import resource, pyarrow as pa
        from sealwright import Keyring, parquet

        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        try:
            parquet.write_table(pa.table({"id": range(1000)}), "t.parquet", Keyring.generate())
        except OSError as error:
            print(error)
    """
    assert "too large" in in_new_interpreter(code)
    assert (list(Path().iterdir()), FILE.read_bytes()) == ([FILE], b"old")


def test_a_replaced_file_keeps_its_mode_and_symbolic_links(keyring):
    FILE.touch()
    FILE.chmod(0o640)
    Path("link").symlink_to(FILE)
    for where in ("link", FILE.absolute().as_uri(), os.devnull):
        parquet.write_table(TABLE, where, keyring)
        assert (parquet.read_table(FILE, keyring), FILE.stat().st_mode & 0o777) == (TABLE, 0o640)
    assert sorted(os.listdir()) == ["link", str(FILE)]


def test_a_write_that_fails_once_leaves_no_file_with_some_of_the_rows(keyring):
    class Failing(io.BytesIO):
        def __init__(self, call):
            self.fails = (it == call for it in itertools.count())

        def write(self, data):
            if next(self.fails):
                raise OSError("no space")
            return super().write(data)

    for call in itertools.count():
        file = Failing(call)
        with contextlib.suppress(OSError):
            parquet.write_table(TABLE, file, keyring, row_group_size=1)
            break
        # pyarrow's writer adds the footer when it is destroyed.
        gc.collect()
        with pytest.raises((OSError, pa.ArrowInvalid)):
            parquet.read_table(pa.py_buffer(file.getvalue()), keyring)
    assert call > 0
    assert parquet.read_table(file, keyring) == TABLE


def test_a_key_is_no_name(keyring):
    with pytest.raises(UsageError, match="name"):
        parquet.encryption_properties(keyring, name=keyring.primary.to_text().strip())


def test_properties_alone_leave_no_named_column_in_the_clear(keyring):
    with pytest.raises(UsageError, match="has a dot"):
        parquet.encryption_properties(keyring, columns=["a.b"])
    properties = parquet.encryption_properties(keyring, columns=["emial"])
    with pytest.raises(OSError, match="emial"):
        pq.write_table(TABLE, FILE, encryption_properties=properties)


def test_a_flat_column_may_have_a_dot_or_a_twin(keyring):
    table = pa.table([TABLE["email"]] * 3, names=["user.e mail", "twin", "twin"])
    parquet.write_table(table, FILE, keyring, columns=table.column_names, compression="none")
    assert b"SECRET" not in FILE.read_bytes()


@pytest.mark.parametrize(
    "options",
    [
        {"partition_cols": ["email"]},
        {"partitioning": ["email"]},
        {"partitioning": ds.partitioning(TABLE.select(["email"]).schema)},
    ],
)
def test_an_encrypted_column_names_no_folder(keyring, options):
    with pytest.raises(UsageError, match="folders' names"):
        parquet.write_to_dataset(TABLE, "d", keyring, columns=HIDDEN, **options)
    assert not Path("d").exists()


@pytest.mark.parametrize("method", ["wrap_key", "unwrap_key"])
def test_an_interrupt_in_a_callback_reaches_the_caller(keyring, method):
    def interrupt(*_):
        raise KeyboardInterrupt

    def write_and_read():
        parquet.write_table(TABLE, FILE, keyring, columns=HIDDEN)
        return parquet.read_table(FILE, keyring)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_parquet_keys.Service, method, interrupt)
        with pytest.raises(KeyboardInterrupt):
            write_and_read()
    assert write_and_read() == TABLE


@pytest.mark.parametrize(
    "last",
    ["pass", "parquet.read_table('d', keyring)", "parquet.dataset('d', keyring).head(1)"],
)
@pytest.mark.parametrize("columns", [None, ["value"]])
def test_the_interpreter_exits_cleanly_while_arrow_is_busy(in_new_interpreter, columns, last):
    in_new_interpreter(f"""
        import pyarrow as pa
        from sealwright import Keyring, parquet

        keyring = Keyring.generate()
        table = pa.table({{"part": [*range(8)] * 500, "value": range(4000)}})
        parquet.write_to_dataset(
            table, "d", keyring, columns={columns}, partition_cols=["part"], row_group_size=50
        )
        {last}
    """)


def sql(query):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        return database.sql(query).fetchall()


def test_other_engines_read_the_clear_columns_under_a_plaintext_footer(keyring):
    parquet.write_table(TABLE, FILE, keyring, **MODES["plaintext-footer"])
    assert pq.read_table(FILE, columns=["id"]) == TABLE.select(["id"])
    assert pl.read_parquet(FILE, columns=["id"])["id"].to_list() == [1, 2, 3, 4]
    assert sql(f"select id from '{FILE}' where day = 'mon'") == [(1,), (3,)]


@every_mode
def test_other_engines_read_the_rest_only_through_pyarrow(keyring, mode):
    parquet.write_table(TABLE, FILE, keyring, **mode)
    with pytest.raises(pl.exceptions.ComputeError, match="ncrypt"):
        pl.read_parquet(FILE)
    with pytest.raises(duckdb.Error, match="ncrypt"):
        sql(f"select email from '{FILE}'")
    found = parquet.dataset(FILE, keyring)
    lazy = pl.scan_pyarrow_dataset(found).filter(pl.col("email") == "SECRET-bo")
    assert lazy.select("id").collect().rows() == [(3,)]
    with duckdb.connect() as database:
        rows = database.from_arrow(found).filter("email = 'SECRET-bo'").select("id").fetchall()
    assert rows == [(3,)]


@every_mode
def test_a_file_keeps_its_size(keyring, mode):
    table = TABLE.take([0, 1, 2, 3] * 25_000)
    pq.write_table(table, "plain.parquet")
    parquet.write_table(table, FILE, keyring, **mode)
    assert FILE.stat().st_size < Path("plain.parquet").stat().st_size + 5000
