"""The two fields: an encrypted value, and the blind index that is added beside it."""

import datetime
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core import checks
from django.core.exceptions import FieldError, ImproperlyConfigured, ValidationError
from django.core.validators import MaxLengthValidator
from django.db import models
from django.db.models.query_utils import DeferredAttribute
from django.utils.functional import Promise

from .._errors import UsageError
from .._field_keys import Keys
from .._fields import SUFFIX, Codec, Search
from .._native import Keyring, Records
from ..legacy import Reader
from . import _lookups, _reads, _rows, _types, _writes

if TYPE_CHECKING:
    _Field = models.Field[Any, Any]
else:
    _Field = models.Field

_DEFAULTS = {"type": "text", "search": None, "ignore_case": False, "pad_to": None, "binary": False}
_IMPOSSIBLE = "primary_key", "db_default", "unique_for_date", "unique_for_month", "unique_for_year"


def _keys() -> Keys:
    keys = getattr(settings, "SEALWRIGHT_KEYS", None)
    if not isinstance(keys, Keys):
        raise ImproperlyConfigured("the setting SEALWRIGHT_KEYS must be a sealwright.Keys")
    return keys


def is_historical(model: Any) -> bool:
    return bool(model.__module__ == "__fake__")


def encrypted_fields(fields: Any) -> list["EncryptedField"]:
    return [field for field in fields if isinstance(field, EncryptedField)]


class EncryptedField(_Field):
    """A value of `type` that the database holds only as a record for `purpose`.

    `search="index"`, which `unique=True` implies, finds values by a blind index in a second column.
    `search="records"` finds them by deterministic records, which are not bound to their row.
    `legacy` takes readers of old data. The other options are those of any Django field.

    Of its attributes, only those of any field are public.
    """

    description = "Encrypted value"

    def __init__(
        self,
        purpose: str,
        type: str = "text",
        *,
        search: Search = None,
        unique: bool = False,
        ignore_case: bool = False,
        pad_to: int | None = None,
        legacy: Sequence[Reader] = (),
        binary: bool = False,
        **options: Any,
    ) -> None:
        for name in _IMPOSSIBLE:
            if name in options:
                raise UsageError(f"an encrypted field cannot have {name}")
        if options.setdefault("db_index", search == "records") and search != "records":
            raise UsageError("db_index is for search='records'; a blind index always has one")
        if options.get("max_length") is not None and type not in ("text", "bytes"):
            raise UsageError("max_length is for text and bytes")
        self.purpose, self.type, self.binary = purpose, type, binary
        self.ignore_case, self.pad_to = ignore_case, pad_to
        self.codec = Codec(
            _keys,
            purpose,
            type,
            search=search,
            unique=unique,
            ignore_case=ignore_case,
            pad_to=pad_to,
            legacy=legacy,
            binary=binary,
        )
        self.search = self.codec.search
        self.bound_to_row = self.codec.bound
        self.empty_strings_allowed = type in ("text", "bytes")
        super().__init__(unique=unique, **options)
        if self.max_length is not None:
            self.validators.append(MaxLengthValidator(self.max_length))

    def contribute_to_class(self, cls: Any, name: str, private_only: bool = False) -> None:
        super().contribute_to_class(cls, name, private_only)
        self.fully_indexed: dict[tuple[str, str], bool] = {}

    def deconstruct(self) -> Any:
        """Leave out the readers of old data, which hold keys."""
        name, path, _, options = super().deconstruct()
        options.pop("db_index", None)
        if self.search == "records" and not self.db_index:  # type: ignore[attr-defined]
            options["db_index"] = False
        for option, default in _DEFAULTS.items():
            if getattr(self, option) != default:
                options[option] = getattr(self, option)
        return name, _public(path), [], {"purpose": self.purpose, **options}

    def check(self, **kwargs: Any) -> list[checks.CheckMessage]:
        errors = super().check(**kwargs)
        try:
            _rows.key_of(self.model)
        except UsageError as error:
            errors.append(checks.Error(str(error), obj=self, id="sealwright.E001"))
        meta = self.model._meta
        groups = [*meta.unique_together, *(getattr(one, "fields", ()) for one in meta.constraints)]
        if any(self.name in group for group in groups):
            message = "A constraint on an encrypted column would admit duplicates."
            hint = f"Give the field search='index', and name {self.name}{SUFFIX} in its place."
            errors.append(checks.Error(message, hint, obj=self, id="sealwright.E002"))
        if any(self in getattr(one.field, "foreign_related_fields", ()) for one in _to(meta)):
            message = "A foreign key cannot refer to an encrypted field."
            errors.append(checks.Error(message, obj=self, id="sealwright.E003"))
        return errors

    @property
    def unique(self) -> bool:
        # Validation goes by this field, but a migration must put the constraint on the index.
        return self.codec.unique and not (hasattr(self, "model") and is_historical(self.model))

    @property
    def index_field(self) -> Any:
        return self.model._meta.get_field(self.name + SUFFIX)

    def get_internal_type(self) -> str:
        return "BinaryField" if self.binary else "TextField"

    def get_default(self) -> Any:
        default = super().get_default()
        return b"" if self.type == "bytes" and default == "" else default

    def plain(self, given: Any) -> Any:
        """Return the value that was given to be stored or found. Text is parsed, as Django does."""
        if isinstance(given, models.Value):
            given = given.value
        elif hasattr(given, "resolve_expression"):
            _reads.refuse(self, "compute its value, or compare it with an expression")
        given = str(given) if isinstance(given, Promise) else given
        if not isinstance(given, str) or self.type in ("text", "bytes", "json"):
            return given
        try:
            return _types.parse(self.type, given)
        except ValidationError:
            pass
        # Raised out here so that it has no context: Django's own errors quote the value.
        raise UsageError(f"the text that was given for {self} is no {self.type}")

    def open(self, stored: Any, row: Any) -> Any:
        try:
            return self.codec.open(stored, row)
        except Exception as error:
            error.add_note(f"in {self} of the row {row!r}")
            raise

    def get_col(self, alias: Any, output_field: Any = None) -> Any:
        return _reads.EncryptedColumn(alias, self)

    def get_lookup(self, lookup_name: str) -> Any:
        if lookup_name == "iexact" and self.ignore_case:
            return _lookups.Exact
        known = {"exact": _lookups.Exact, "in": _lookups.In, "isnull": _lookups.IsNull}
        return known.get(lookup_name)

    def get_transform(self, lookup_name: str) -> Any:
        _reads.refuse(self, f"look it up by {lookup_name!r}")

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> Any:
        if value is not None:
            _reads.refuse(self, "be given its value outside a save or an update")

    def pre_save(self, model_instance: Any, add: bool) -> Any:
        if add:
            return _writes.Record(self, model_instance)
        return super().pre_save(model_instance, add)

    def get_db_prep_save(self, value: Any, *of_schema: Any, connection: Any = None) -> Any:
        # Django's compilers name the connection. Its schema editor, which asks for a column's
        # default, passes it by position; so do libraries that write their own SQL.
        if of_schema and is_historical(self.model):
            return self._refuse_default(value, *of_schema)
        if of_schema:
            return self.get_db_prep_value(value, *of_schema)
        return value if isinstance(value, _writes.Record) else _writes.Record(self)

    def _refuse_default(self, default: Any, connection: Any) -> None:
        """Give the column no default, and refuse if rows would need one."""
        table, known = self.model._meta.db_table, connection.introspection
        if default is None or table.strip('"') not in known.table_names():
            return
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)} LIMIT 1")
            is_new = self.column not in [column[0] for column in cursor.description]
            if cursor.fetchall() and is_new:
                raise UsageError(
                    f"a migration cannot encrypt the default of {self} for the rows that exist: "
                    "add it with null=True and no default, fill it, and then alter it"
                )

    def to_python(self, value: Any) -> Any:
        return _types.parse(self.type, value)

    def validate(self, value: Any, model_instance: Any) -> None:
        super().validate(value, model_instance)
        if value is not None:
            try:
                Records.randomized(Keyring.generate(), self.purpose, self.type).encrypt(value)
            except (TypeError, ValueError):
                raise _types.invalid(self.type) from None

    def formfield(self, *_: Any, **options: Any) -> Any:
        return _types.form_field(self, options)

    def save_form_data(self, instance: Any, data: Any) -> None:
        if self.type == "local_timestamp" and isinstance(data, datetime.datetime):
            # A form adds the current zone to the clock time that was typed.
            data = data.replace(tzinfo=None)
        elif self.type == "bytes" and data == "":
            data = None if self.null else b""
        super().save_form_data(instance, data)

    def value_to_string(self, obj: Any) -> Any:
        return _types.spell(self.type, self.value_from_object(obj))


class _CurrentIndex(DeferredAttribute):
    """The index of the value that an instance has now, which is what a constraint validates."""

    def __get__(self, instance: Any, cls: Any = None) -> Any:
        source = None if instance is None else self.field.source  # type: ignore[attr-defined]
        if source is None or source.attname not in instance.__dict__:
            return super().__get__(instance, cls)
        try:
            value = source.plain(getattr(instance, source.attname))
            return None if value is None else source.codec.index(value)
        except (TypeError, ValueError, FieldError):
            # The encrypted field reports the cause, when it is validated or saved.
            return None

    def __set__(self, instance: Any, value: Any) -> None:
        instance.__dict__[self.field.attname] = value

    def __delete__(self, instance: Any) -> None:
        del instance.__dict__[self.field.attname]


class BlindIndexField(_Field):
    """The column `<name>_index`. A model gets it by itself, and only migrations name this class."""

    description = "Blind index"
    descriptor_class = _CurrentIndex
    empty_strings_allowed = False

    def __init__(self, *, unique: bool = False, db_column: str | None = None) -> None:
        fixed: Any = {"null": True, "blank": True, "editable": False, "serialize": False}
        super().__init__(unique=unique, db_index=not unique, db_column=db_column, **fixed)

    def deconstruct(self) -> Any:
        name, path, _, options = super().deconstruct()
        kept = {option: options[option] for option in ("unique", "db_column") if option in options}
        return name, _public(path), [], kept

    @property
    def source(self) -> EncryptedField | None:
        """The field that it indexes, which a model may lack in the middle of a migration."""
        for field in encrypted_fields(self.model._meta.local_fields):
            if field.name + SUFFIX == self.name and field.search == "index":
                return field
        return None

    def get_internal_type(self) -> str:
        return "BinaryField"

    def pre_save(self, model_instance: Any, add: bool) -> Any:
        return _writes.Index(self, model_instance) if add else None

    def get_db_prep_save(self, value: Any, *of_schema: Any, connection: Any = None) -> Any:
        if of_schema:
            return None
        return value if isinstance(value, _writes.Index) else _writes.Index(self)


def _public(path: str) -> str:
    return path.replace(__name__, "sealwright.django")


def _to(meta: Any) -> list[Any]:
    """Return the relations that lead to a model, hidden ones too."""
    return [one for one in meta.get_fields(include_hidden=True) if hasattr(one, "field_name")]
