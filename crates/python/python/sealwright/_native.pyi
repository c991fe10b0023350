from _thread import RLock
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from typing import (
    Any,
    Literal,
    Protocol,
    Self,
    SupportsIndex,
    TypeAlias,
    TypedDict,
    Unpack,
    final,
    overload,
    type_check_only,
)
from uuid import UUID

from _typeshed import ReadableBuffer, StrPath, WriteableBuffer

from ._arguments import PassphraseCost, Wrappers
from ._prompts import Prompts
from .legacy import Reader as _LegacyReader

__all__ = [
    "VERSION",
    "Column",
    "Copa",
    "CopaPaper",
    "CopaV1",
    "Cope",
    "FileOpener",
    "FileSealer",
    "Flex",
    "Handshake",
    "Identity",
    "Index",
    "Initiator",
    "Key",
    "Keyring",
    "MeeCbc",
    "MeeCbcTls12",
    "NoiseHandshake",
    "NoncelessRiv",
    "Opener",
    "Reader",
    "Records",
    "Responder",
    "Riv",
    "Sealer",
    "Signer",
    "Signers",
    "SigningKey",
    "Tokens",
    "Writer",
    "holds_key",
    "record_from_text",
    "record_to_text",
    "rewrite",
    "summarize",
]

VERSION: str

@type_check_only
class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...

@type_check_only
class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...

_Arrow: TypeAlias = _ArrowArray | _ArrowStream
_Bytes: TypeAlias = ReadableBuffer
_Text: TypeAlias = str | ReadableBuffer
_Id: TypeAlias = _Text | int | UUID
_RowIds: TypeAlias = _Arrow | _Bytes | int | UUID
_Permutation: TypeAlias = Literal["simpira", "sparkle"]
_NoiseCipher: TypeAlias = Literal["im-aes256-gcm", "im-chacha-poly"]

@type_check_only
class _Unlock(TypedDict, total=False):
    identities: Identity | Iterable[Identity] | None
    passphrase: str | None
    wrappers: Wrappers
    prompts: Prompts | None
    max_passphrase_memory: int | None

@type_check_only
class _Lock(TypedDict, total=False):
    recipients: str | Iterable[str] | None
    passphrase: str | None
    wrappers: Wrappers
    passphrase_cost: PassphraseCost | None
    prompts: Prompts | None

@type_check_only
class _Relock(_Unlock, total=False):
    to_recipients: str | Iterable[str] | None
    to_passphrase: str | None
    to_wrappers: Wrappers
    to_passphrase_cost: PassphraseCost | None

def holds_key(text: _Text) -> bool: ...
def summarize(file: object, seekable: bool) -> str: ...
def rewrite(
    path: StrPath,
    rekey: bool,
    keys: list[Key | Keyring],
    to_keys: list[Key | Keyring],
    context: _Text,
    keywords: dict[str, object],
) -> list[str]: ...

@final
class Key:
    @staticmethod
    def generate() -> Key: ...
    @staticmethod
    def from_bytes(data: _Bytes) -> Key: ...
    @staticmethod
    def parse(text: str) -> Key: ...
    @property
    def id(self) -> str: ...
    def to_text(self) -> str: ...
    def expose_bytes(self) -> bytes: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Keyring:
    def __new__(cls, keys: Iterable[Key]) -> Self: ...
    @staticmethod
    def generate() -> Keyring: ...
    @staticmethod
    def parse(contents: _Text, **unlock: Unpack[_Unlock]) -> Keyring: ...
    @staticmethod
    def load(path: StrPath, **unlock: Unpack[_Unlock]) -> Keyring: ...
    @staticmethod
    def add_in_file(path: StrPath, **unlock: Unpack[_Unlock]) -> Keyring: ...
    @staticmethod
    def promote_in_file(path: StrPath, key_id: str, **unlock: Unpack[_Unlock]) -> Keyring: ...
    @staticmethod
    def retire_in_file(path: StrPath, key_id: str, **unlock: Unpack[_Unlock]) -> Keyring: ...
    @staticmethod
    def rotate_file(path: StrPath, **unlock: Unpack[_Unlock]) -> Keyring: ...
    @staticmethod
    def lock_file(path: StrPath, **keywords: Unpack[_Relock]) -> Keyring: ...
    @staticmethod
    def unlock_file(path: StrPath, **unlock: Unpack[_Unlock]) -> Keyring: ...
    def save(self, path: StrPath, **lock: Unpack[_Lock]) -> None: ...
    def to_locked_text(self, **lock: Unpack[_Lock]) -> str: ...
    def added(self) -> Keyring: ...
    def promoted(self, key_id: str) -> Keyring: ...
    def retired(self, key_id: str) -> Keyring: ...
    def rotated(self) -> Keyring: ...
    @property
    def primary(self) -> Key: ...
    @property
    def keys(self) -> tuple[Key, ...]: ...
    def to_text(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Identity:
    @staticmethod
    def parse(contents: _Text, *, passphrase: str | None = None) -> Identity: ...
    @staticmethod
    def load(path: StrPath, *, passphrase: str | None = None) -> Identity: ...

@final
class SigningKey:
    @staticmethod
    def parse(
        contents: _Text, *, passphrase: str | None = None, agent: StrPath | None = None
    ) -> SigningKey: ...
    @staticmethod
    def load(
        path: StrPath, *, passphrase: str | None = None, agent: StrPath | None = None
    ) -> SigningKey: ...
    @property
    def fingerprint(self) -> str: ...

@final
class Signers:
    @staticmethod
    def parse(contents: _Text) -> Signers: ...
    @staticmethod
    def load(path: StrPath) -> Signers: ...

@final
class Signer:
    @property
    def name(self) -> str: ...
    @property
    def fingerprint(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Records:
    @staticmethod
    def randomized(
        keyring: Keyring | Key, purpose: _Text, type: str | None = None, pad_to: int | None = None
    ) -> Records: ...
    @staticmethod
    def deterministic(
        keyring: Keyring | Key, purpose: _Text, type: str | None = None, pad_to: int | None = None
    ) -> Records: ...
    @staticmethod
    def compact(key: Key, purpose: _Text, stretch: int) -> Records: ...
    @staticmethod
    def compact_unauthenticated(key: Key, purpose: _Text) -> Records: ...
    @property
    def overhead(self) -> int: ...
    def encrypt(self, data: Any, associated_data: _Id | None = None) -> bytes: ...
    def decrypt(self, record: _Text, associated_data: _Id | None = None) -> Any: ...
    @overload
    def reencrypt(self, record: str, associated_data: _Id | None = None) -> str: ...
    @overload
    def reencrypt(self, record: _Bytes, associated_data: _Id | None = None) -> bytes: ...
    def lookup_values(self, data: Any, associated_data: _Id | None = None) -> list[bytes]: ...
    def key_id(self, record: _Text) -> str | None: ...
    def needs_rotation(self, record: _Text) -> bool: ...
    def encrypt_column(self, column: _Arrow, associated_data: _RowIds | None = None) -> Any: ...
    def decrypt_column(
        self,
        column: _Arrow,
        associated_data: _RowIds | None = None,
        *,
        text: bool = False,
        errors: Literal["raise", "null"] = "raise",
        missing_keys: Literal["raise", "null"] | None = None,
        arrow_type: Any = None,
        legacy: Sequence[_LegacyReader] | None = None,
    ) -> Any: ...
    def reencrypt_column(
        self,
        column: _Arrow,
        associated_data: _RowIds | None = None,
        *,
        legacy: Sequence[_LegacyReader] | None = None,
    ) -> Any: ...

@final
class Index:
    def __new__(cls, key: Key, purpose: _Text, type: str = "text") -> Self: ...
    def of(self, value: Any) -> bytes: ...

@final
class Tokens:
    def __new__(cls, keyring: Keyring | Key, purpose: _Text) -> Self: ...
    def issue(
        self, data: _Bytes, ttl: float | timedelta, associated_data: _Id | None = None
    ) -> str: ...
    def open(
        self,
        token: _Text,
        associated_data: _Id | None = None,
        max_age: float | timedelta | None = None,
    ) -> bytes: ...

def record_to_text(record: _Bytes) -> str: ...
def record_from_text(text: _Text) -> bytes: ...

@final
class Column:
    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]: ...
    def __len__(self) -> int: ...

@final
class Reader:
    def __new__(
        cls,
        file: object,
        seekable: bool,
        keys: list[Key | Keyring],
        context: _Text,
        keywords: dict[str, object],
        announce: Callable[[int], None] | None = None,
    ) -> Self: ...
    @property
    def length(self) -> int | None: ...
    @property
    def signer(self) -> Signer | None: ...
    def readinto(self, buffer: WriteableBuffer, /) -> int: ...
    def readall(self) -> bytes: ...
    def tell(self) -> int: ...
    def seek(self, offset: SupportsIndex, whence: int = 0, /) -> int: ...
    def close(self) -> None: ...

@final
class Writer:
    def __new__(
        cls,
        file: object,
        overwrite: bool,
        keys: list[Key | Keyring],
        context: _Text,
        layout: tuple[str, str, str, int | None, bool, bool],
        keywords: dict[str, object],
    ) -> Self: ...
    @property
    def position(self) -> int: ...
    @property
    def lock(self) -> RLock: ...
    @property
    def finished(self) -> bool: ...
    @property
    def stopped(self) -> bool: ...
    def write(self, data: _Bytes, /) -> int: ...
    def stop(self) -> None: ...
    def flush(self) -> None: ...
    def prepare(self) -> None: ...
    def finish(self, before_naming: Callable[[bytes], None] | None = None, /) -> None: ...
    def discard(self) -> None: ...

@final
class FileSealer:
    def __new__(
        cls,
        keys: list[Key | Keyring],
        context: _Text,
        layout: tuple[str, str, str, int | None, bool, bool],
        keywords: dict[str, object],
    ) -> Self: ...
    def start(self) -> bytes: ...
    def push(self, data: _Bytes, /) -> bytes: ...
    def pad(self) -> bytes | None: ...
    def finish(self) -> bytes: ...

@final
class FileOpener:
    def __new__(
        cls, keys: list[Key | Keyring], context: _Text, keywords: dict[str, object]
    ) -> Self: ...
    @property
    def started(self) -> bool: ...
    @property
    def signer(self) -> Signer | None: ...
    @property
    def is_age(self) -> bool: ...
    def push(self, data: _Bytes, /) -> bytes: ...
    def finish(self) -> bytes: ...

@final
class Handshake:
    def __new__(
        cls,
        key: Key,
        role: str,
        *,
        context: _Text = ...,
        cipher: str | None = None,
        chunk_size: int | None = None,
        max_message_size: int | None = None,
        rekey_interval: int | None = None,
    ) -> Self: ...
    @property
    def hello(self) -> bytes: ...
    def finish(self, peer_hello: _Bytes) -> tuple[Sealer, Opener]: ...

@final
class Initiator:
    def __new__(
        cls,
        keyring: Keyring | Key,
        service: _Text,
        *,
        cipher: _NoiseCipher | None = None,
        chunk_size: int | None = None,
        max_message_size: int | None = None,
        rekey_interval: int | None = None,
        rekey_period: float | None = None,
        handshake_timeout: float | None = ...,
    ) -> Self: ...

@final
class Responder:
    def __new__(
        cls,
        keyring: Keyring | Key,
        service: _Text,
        *,
        allowed_ciphers: Iterable[_NoiseCipher] | None = None,
        allowed_chunk_sizes: range | None = None,
        max_message_size: int | None = None,
        rekey_interval: int | None = None,
        rekey_period: float | None = None,
        handshake_timeout: float | None = ...,
    ) -> Self: ...

@final
class NoiseHandshake:
    @staticmethod
    def connect(initiator: Initiator) -> NoiseHandshake: ...
    @staticmethod
    def accept(responder: Responder) -> NoiseHandshake: ...
    @property
    def needs(self) -> int: ...
    def time_left(self) -> float | None: ...
    def take_output(self) -> bytes: ...
    def feed(self, data: bytes) -> tuple[Sealer, Opener] | None: ...
    def cut(self) -> Exception: ...

@final
class Sealer:
    def seal(self, message: _Bytes) -> None: ...
    def keep_alive(self) -> None: ...
    @property
    def max_message_size(self) -> int: ...
    def close(self) -> int: ...
    @property
    def waiting(self) -> int: ...
    def peek(self, limit: int) -> bytes: ...
    def advance(self, count: int) -> None: ...

@final
class Opener:
    def feed(self, data: _Bytes) -> None: ...
    def take(self, inbox: list[bytes]) -> bool: ...
    @property
    def key_id(self) -> str: ...
    @property
    def has_filler(self) -> bool: ...
    @property
    def closed(self) -> bool: ...

@type_check_only
class _WithNonce:
    def encrypt(
        self, nonce: _Bytes, data: _Bytes, associated_data: _Bytes | None = None
    ) -> bytes: ...
    def decrypt(
        self, nonce: _Bytes, data: _Bytes, associated_data: _Bytes | None = None
    ) -> bytes: ...

@type_check_only
class _WithoutNonce:
    def encrypt(self, data: _Bytes, associated_data: _Bytes | None = None) -> bytes: ...
    def decrypt(self, data: _Bytes, associated_data: _Bytes | None = None) -> bytes: ...

@final
class Flex(_WithNonce):
    @staticmethod
    def och(
        key: Key | _Bytes,
        setup: _Bytes | None = None,
        *,
        permutation: _Permutation = "simpira",
        hidden_nonce: int = 0,
    ) -> Flex: ...
    @staticmethod
    def civ(
        key: Key | _Bytes,
        setup: _Bytes | None = None,
        *,
        permutation: _Permutation = "simpira",
        hidden_nonce: int = 0,
    ) -> Flex: ...
    @staticmethod
    def och_with_short_tag(
        key: Key | _Bytes,
        setup: _Bytes | None = None,
        *,
        tag_length: int,
        permutation: _Permutation = "simpira",
        hidden_nonce: int = 0,
    ) -> Flex: ...
    @staticmethod
    def civ_with_short_tag(
        key: Key | _Bytes,
        setup: _Bytes | None = None,
        *,
        tag_length: int,
        permutation: _Permutation = "simpira",
        hidden_nonce: int = 0,
    ) -> Flex: ...
    @staticmethod
    def robust(
        key: Key | _Bytes,
        setup: _Bytes | None = None,
        *,
        stretch: int,
        permutation: _Permutation = "simpira",
        hidden_nonce: int = 0,
    ) -> Flex: ...
    @staticmethod
    def robust_unauthenticated(
        key: Key | _Bytes,
        setup: _Bytes | None = None,
        *,
        permutation: _Permutation = "simpira",
        hidden_nonce: int = 0,
    ) -> Flex: ...
    @property
    def overhead(self) -> int: ...

@final
class Riv(_WithNonce):
    def __new__(cls, key: _Bytes, *, passes: int = 3, block_size: int = 1024) -> Self: ...

@final
class NoncelessRiv(_WithoutNonce):
    def __new__(cls, key: _Bytes, *, passes: int = 3, block_size: int = 1024) -> Self: ...

@final
class Copa(_WithNonce):
    def __new__(cls, key: _Bytes) -> Self: ...

@final
class CopaV1(_WithNonce):
    def __new__(cls, key: _Bytes) -> Self: ...

@final
class CopaPaper(_WithoutNonce):
    def __new__(cls, key: _Bytes) -> Self: ...

@final
class Cope:
    def __new__(cls, key: _Bytes, *, partial_blocks: bool = False) -> Self: ...
    def encrypt(self, data: _Bytes) -> bytes: ...
    def decrypt(self, data: _Bytes) -> bytes: ...

@final
class MeeCbc:
    def __new__(cls, enc_key: _Bytes, mac_key: _Bytes) -> Self: ...
    def encrypt(self, iv: _Bytes, data: _Bytes) -> bytes: ...
    def decrypt(self, data: _Bytes) -> bytes: ...

@final
class MeeCbcTls12:
    def __new__(cls, enc_key: _Bytes, mac_key: _Bytes) -> Self: ...
    def encrypt(
        self,
        sequence: int,
        iv: _Bytes,
        data: _Bytes,
        *,
        content_type: int = 23,
        padding: int | None = None,
    ) -> bytes: ...
    def decrypt(self, sequence: int, record: _Bytes) -> tuple[int, bytes]: ...
