"""Parquet's own encryption under a keyring. It needs: `pip install 'sealwright[parquet]'`.

pyarrow encrypts the pages with AES-GCM, after it has encoded and compressed them. Each file has
new keys, which it stores wrapped under the keyring's primary. These keywords are common:

- `name` ties files to what they hold, such as a table. It is stored in the clear, and a reader
  must give the same.
- `columns`, when writing, lists the columns to encrypt. The others are then neither hidden nor
  authenticated. By default all are encrypted.
- `plaintext_footer`, with `columns`, lets programs without a key read the other columns.
"""

import os
import re
from collections.abc import Iterable
from typing import Any

try:
    import pyarrow as pa
    import pyarrow.dataset as ds
    import pyarrow.parquet as pq

    from ._parquet_keys import Service, lent
    from ._parquet_output import store
except ModuleNotFoundError as error:
    raise ImportError("sealwright.parquet needs: pip install 'sealwright[parquet]'") from error

from ._errors import RejectedError, UsageError
from ._native import Key, Keyring

__all__ = ["dataset", "encryption_properties", "read_table", "write_table", "write_to_dataset"]

# Version 21 has no keys for nested columns, and crashes on calls that are made here.
if int(pa.__version__.partition(".")[0]) < 23:
    raise ImportError(f"sealwright.parquet needs pyarrow 23 or later, not {pa.__version__}")

_NAME = "sealwright"

# The start of a FileCryptoMetaData in Thrift's compact form: AES_GCM_V1 with the file's 8 random
# bytes, and then the length of the key's metadata in two bytes.
_GCM = re.compile(rb"\x1c\x1c\x28\x08.{8}\x12?\x00\x00\x18([\x80-\xff])([\x01-\x7f])", re.DOTALL)
_LONGEST_CRYPTO_METADATA = 2048


def write_table(
    table: Any,
    where: Any,
    keyring: Keyring | Key,
    *,
    name: str = _NAME,
    columns: Iterable[str] | None = None,
    plaintext_footer: bool = False,
    **options: Any,
) -> None:
    """Write one encrypted file. `options` are those of `pyarrow.parquet.write_table`.

    The file is made in memory first, and replaces a local one in one step.
    """
    options = _completed(options)
    chosen = _chosen(columns, plaintext_footer, table.schema)
    properties = _properties(keyring, name, chosen, plaintext_footer)
    filesystem, whole = options.pop("filesystem", None), pa.BufferOutputStream()
    pq.write_table(table, whole, encryption_properties=properties, **options)
    store(whole.getvalue(), where, filesystem)


def write_to_dataset(
    table: Any,
    root_path: Any,
    keyring: Keyring | Key,
    *,
    name: str = _NAME,
    columns: Iterable[str] | None = None,
    plaintext_footer: bool = False,
    **options: Any,
) -> None:
    """Write a folder of encrypted files, with the options of `pyarrow.parquet.write_to_dataset`.

    `table` may also be a dataset, which is read as it is written. The values of the columns that
    partition it become names of folders, in the clear.
    """
    options = _completed(options)
    chosen = _chosen(columns, plaintext_footer, table.schema)
    if options.get("partition_cols") and options.get("partitioning") is None:
        # pyarrow does this itself only for a table, and a rotation gives a dataset.
        fields = [table.schema.field(column) for column in options.pop("partition_cols")]
        options["partitioning"] = ds.partitioning(pa.schema(fields), flavor="hive")
    partitioning = options.get("partitioning") or ()
    if isinstance(partitioning, ds.Partitioning):
        partitioning = partitioning.schema.names
    for column in chosen or ():
        if column in partitioning:
            raise UsageError(f"partitioning by {column!r} would put its values in folders' names")
    with lent(keyring, name) as service:
        configurations = service.writing(chosen, plaintext_footer)
        config = ds.ParquetEncryptionConfig(service.factory, *configurations)
        pq.write_to_dataset(table, root_path, encryption_config=config, **options)


def encryption_properties(
    keyring: Keyring | Key,
    *,
    name: str = _NAME,
    columns: Iterable[str] | None = None,
    plaintext_footer: bool = False,
) -> Any:
    """Return the keys of one new file, for `ParquetWriter` or pandas' `to_parquet`.

    Call it for each file: pages can be swapped unnoticed between files that share their keys.
    """
    return _properties(keyring, name, _chosen(columns, plaintext_footer, None), plaintext_footer)


def read_table(
    source: Any,
    keyring: Keyring | Key,
    *,
    name: str = _NAME,
    columns: list[str] | None = None,
    filters: Any = None,
    filesystem: Any = None,
    partitioning: Any = "hive",
    schema: Any = None,
) -> Any:
    """Return the `columns` of `dataset(source, keyring, …)` as a `pyarrow.Table`."""
    return dataset(
        source,
        keyring,
        name=name,
        filters=filters,
        filesystem=filesystem,
        partitioning=partitioning,
        schema=schema,
    ).to_table(columns=columns)


def dataset(
    source: Any,
    keyring: Keyring | Key,
    *,
    name: str = _NAME,
    filters: Any = None,
    filesystem: Any = None,
    partitioning: Any = "hive",
    schema: Any = None,
) -> Any:
    """Return a `pyarrow.dataset.Dataset` of a file, a folder, a list of files or a file object.

    It checks the footer of each file now, and refuses any that the keyring did not encrypt.
    `filters` are those of `pyarrow.parquet.read_table`. Files in partitions that they rule out
    are not opened, except the first if it has to give the `schema`. By default that has the
    columns of all the files that are opened.
    """
    wanted = None if filters is None else pq.filters_to_expression(filters)
    with lent(keyring, name) as service:
        if isinstance(source, str | os.PathLike | list | tuple):
            found = ds.dataset(source, schema, _format(service), filesystem, partitioning)
            if schema is None and found.files:
                _opened(service, found.files[0], found.filesystem)
            filesystem = found.filesystem
            fragments = [
                _opened(service, each.path, filesystem, each.partition_expression)
                for each in found.get_fragments(wanted)
            ]
            if schema is None:
                # pyarrow's is that of the first file, and a rotation would drop later columns.
                schemas = [found.schema, *(each.physical_schema for each in fragments)]
                schema = pa.unify_schemas(schemas, promote_options="permissive")
        else:
            fragments = [_opened(service, source, filesystem)]
            schema = fragments[0].physical_schema if schema is None else schema
    checked = ds.FileSystemDataset(fragments, schema, ds.ParquetFileFormat(), filesystem)
    return checked if wanted is None else checked.filter(wanted)


def _format(service: Service) -> Any:
    return ds.ParquetFileFormat(decryption_properties=service.reading())


def _opened(service: Service, file: Any, filesystem: Any, partition: Any = None) -> Any:
    """Return a fragment that holds the file's authentic footer, which every scan then uses."""
    fragment = _format(service).make_fragment(file, filesystem, partition)
    before = service.unwrapped
    fragment.ensure_complete_metadata()
    # pyarrow reads a plain file whatever keys it is given, and only then asks for none.
    if service.unwrapped == before:
        raise RejectedError(f"the Parquet file {fragment.path!r} is not encrypted")
    if not _names_gcm(fragment.open()):
        raise RejectedError(f"the Parquet file {fragment.path!r} is not under AES_GCM_V1")
    named = ds.get_partition_keys(fragment.partition_expression)
    only_named = named.keys() - set(fragment.physical_schema.names)
    if len(only_named) == len(named):
        return fragment
    # A scan would give the value in a folder's name, which anyone can choose, for the file's own.
    partition = ds.scalar(True)
    for key in only_named:
        partition &= ds.field(key).is_null() if named[key] is None else ds.field(key) == named[key]
    return _opened(service, file, filesystem, partition)


def _names_gcm(file: Any) -> bool:
    """Tell whether the pages of a file whose footer is authentic will be checked too.

    Nothing authenticates the name of the algorithm in front of an encrypted footer. With one byte
    changed it is AES_GCM_CTR_V1, and pyarrow decrypts pages without a look at their tags.
    """
    end = file.size() - 8
    tail = file.read_at(8, end)
    if tail[4:] == b"PAR1":
        return True  # A plaintext footer names the algorithm under its signature.
    length = int.from_bytes(tail[:4], "little")
    metadata = file.read_at(min(length, _LONGEST_CRYPTO_METADATA), end - length)
    start = _GCM.match(metadata)
    if start is None:
        return False
    # The structure must end here, or a later field could name the algorithm again.
    stop = start.end() + (start[1][0] & 0x7F) + (start[2][0] << 7)
    return bool(metadata[stop : stop + 1] == b"\x00")


def _properties(
    keyring: Keyring | Key, name: str, columns: list[str] | None, plaintext_footer: bool
) -> Any:
    with lent(keyring, name) as service:
        configurations = service.writing(columns, plaintext_footer)
        return service.factory.file_encryption_properties(*configurations)


def _completed(options: dict[str, Any]) -> dict[str, Any]:
    if options.get("metadata_collector") is not None:
        raise UsageError("metadata_collector would hand out the columns' statistics in the clear")
    if options.keys() & {"encryption_properties", "encryption_config"}:
        raise UsageError("the keys come from the keyring: give no encryption_properties or config")
    # pyarrow refuses this only when it has already begun to write.
    if options.get("bloom_filter_options"):
        raise UsageError("pyarrow cannot write Bloom filters to an encrypted file")
    # Parquet for Java, and so Spark, rejects the pages of version 2 that pyarrow encrypts.
    return {"data_page_version": "1.0"} | options


def _chosen(columns: Iterable[str] | None, plaintext_footer: bool, schema: Any) -> list[str] | None:
    """Return the columns to encrypt, if pyarrow will take each name to mean all of that column."""
    if columns is None:
        if plaintext_footer:
            raise UsageError("plaintext_footer needs columns, the list of those to encrypt")
        return None
    if isinstance(columns, str | bytes):
        raise TypeError("columns must be a list of names")
    chosen = list(dict.fromkeys(columns))
    if not chosen:
        raise UsageError("columns is empty; leave it out to encrypt all")
    for column in chosen:
        if not isinstance(column, str):
            raise TypeError(f"a column's name must be str, not {type(column).__name__}")
        if schema is not None and column not in schema.names:
            raise UsageError(f"the table has no column {column!r}; name a nested one as a whole")
        # pyarrow joins the names into one string, and splits and trims that.
        if not column or column != column.strip() or re.search("[,:;]", column):
            raise UsageError(f"pyarrow misreads the name {column!r}: rename it, or encrypt all")
        # It also takes "a.b" for the field b of a, and may leave a nested "a.b" in the clear.
        if "." in column and (schema is None or _is_nested(schema, column)):
            raise UsageError(
                f"the name {column!r} has a dot, which only write_table and write_to_dataset "
                "take, and not for a nested column"
            )
    return chosen


def _is_nested(schema: Any, column: str) -> bool:
    types = [field.type for field in schema if field.name == column]
    return any(pa.types.is_nested(getattr(each, "storage_type", each)) for each in types)
