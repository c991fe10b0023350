"""A small SSH client written from docs/spec/intermac.md, sharing no code with the library.

It counts its own nonces, so it understands a server only if that server's are right.
"""

import hashlib
import os
import socket
import struct
from pathlib import Path

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers import Cipher
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.ciphers.algorithms import ChaCha20
from cryptography.hazmat.primitives.poly1305 import Poly1305
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    PublicFormat,
    load_ssh_private_key,
)
from rig import LOOPBACK, PATIENCE, Server, chunk_len

UNIMPLEMENTED, DEBUG, SERVICE_REQUEST, SERVICE_ACCEPT, KEXINIT, NEWKEYS = 3, 4, 5, 6, 20, 21
ECDH_INIT, ECDH_REPLY, USERAUTH_REQUEST, USERAUTH_SUCCESS = 30, 31, 50, 52
GLOBAL_REQUEST, PING, PONG = 80, 192, 193
VERSION = b"SSH-2.0-peer"


def strings(*values: bytes) -> bytes:
    return b"".join(struct.pack(">I", len(value)) + value for value in values)


def split_strings(data: bytes) -> list[bytes]:
    values = []
    while data:
        end = 4 + int.from_bytes(data[:4], "big")
        values.append(data[4:end])
        data = data[end:]
    return values


class Direction:
    """One key and its message index."""

    def __init__(self, cipher: str, key: bytes) -> None:
        self.gcm = AESGCM(key[:16]) if "gcm" in cipher else None
        self.key, self.n, self.index = key, chunk_len(cipher), 0

    def chacha(self, nonce: bytes, data: bytes) -> tuple[bytes, bytes]:
        stream = Cipher(ChaCha20(self.key, bytes(4) + nonce), None).encryptor()
        return stream.update(bytes(64))[:32], stream.update(data)

    def seal(self, message: bytes) -> bytes:
        fill = bytes([message[-1] == 0]) * (-len(message) % self.n)
        padded, wire = message + fill, b""
        for chunk, start in enumerate(range(0, len(padded), self.n)):
            delimiter = 0 if start + self.n < len(padded) else 2 if fill else 1
            plain = padded[start : start + self.n] + bytes([delimiter])
            nonce = struct.pack(">IQ", chunk, self.index)
            if self.gcm:
                wire += self.gcm.encrypt(nonce, plain, None)
            else:
                key, sealed = self.chacha(nonce, plain)
                wire += sealed + Poly1305.generate_tag(key, sealed)
        self.index += 1
        return wire

    def open_chunk(self, chunk: int, wire: bytes) -> bytes:
        nonce = struct.pack(">IQ", chunk, self.index)
        try:
            if self.gcm:
                return self.gcm.decrypt(nonce, wire, None)
            key, plain = self.chacha(nonce, wire[:-16])
            Poly1305.verify_tag(key, wire[:-16], wire[-16:])
        except (InvalidSignature, InvalidTag):
            raise AssertionError(
                f"chunk {chunk} of message {self.index} has the wrong nonce or key"
            ) from None
        return plain


class Peer:
    def __init__(self, server: Server, cipher: str, strict: bool = True) -> None:
        self.server, self.cipher, self.strict = server, cipher, strict
        self.socket = socket.create_connection((LOOPBACK, server.port), PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")
        self.sending: Direction | None = None
        self.receiving: Direction | None = None
        self.session_id = b""
        self.socket.sendall(VERSION + b"\r\n")
        self.server_version = self.input.readline().rstrip()
        self.exchange_keys()

    def close(self) -> None:
        self.input.close()
        self.socket.close()

    def seal(self, kind: int, body: bytes = b"") -> bytes:
        payload = bytes([kind]) + body
        if self.sending:
            return self.sending.seal(payload)
        padding = 4 + -(len(payload) + 9) % 8
        return strings(bytes([padding]) + payload + bytes(padding))

    def send(self, kind: int, body: bytes = b"") -> None:
        self.socket.sendall(self.seal(kind, body))

    def read(self, count: int) -> bytes:
        data = self.input.read(count)
        assert len(data) == count, f"the server hung up:\n{self.server.log()[-1000:]}"
        return data

    def payload(self) -> bytes:
        if not self.receiving:
            packet = self.read(int.from_bytes(self.read(4), "big"))
            return packet[1 : -packet[0]]
        pieces: list[bytes] = []
        delimiter = 0
        while delimiter == 0:
            plain = self.receiving.open_chunk(len(pieces), self.read(self.receiving.n + 17))
            data, delimiter = plain[:-1], plain[-1]
            pieces.append(data.rstrip(data[-1:]) if delimiter == 2 else data)
        self.receiving.index += 1
        return b"".join(pieces)

    def expect(self, kind: int) -> bytes:
        while (payload := self.payload())[0] in (DEBUG, GLOBAL_REQUEST):
            pass
        assert payload[0] == kind, f"expected a packet of type {kind}, not {payload[:80]!r}"
        return payload[1:]

    def exchange_keys(self) -> None:
        """Does not check the host's signature. Offers no MAC that exists, since none is chosen."""
        kex = b"curve25519-sha256" + (b",kex-strict-c-v00@openssh.com" if self.strict else b"")
        lists = [
            name for name in (self.cipher.encode(), b"no-such-mac", b"none", b"") for _ in range(2)
        ]
        ours = os.urandom(16) + strings(kex, b"ssh-ed25519", *lists) + bytes(5)
        self.send(KEXINIT, ours)
        theirs = self.expect(KEXINIT)
        secret = X25519PrivateKey.generate()
        public = secret.public_key().public_bytes(Encoding.Raw, PublicFormat.Raw)
        self.send(ECDH_INIT, strings(public))
        host_key, reply, _ = split_strings(self.expect(ECDH_REPLY))
        number = int.from_bytes(secret.exchange(X25519PublicKey.from_public_bytes(reply)), "big")
        shared = strings(number.to_bytes(number.bit_length() // 8 + 1, "big"))
        offers = [bytes([KEXINIT]) + offer for offer in (ours, theirs)]
        transcript = strings(VERSION, self.server_version, *offers, host_key, public, reply)
        digest = hashlib.sha256(transcript + shared).digest()
        self.session_id = self.session_id or digest
        self.send(NEWKEYS)
        self.expect(NEWKEYS)
        self.sending, self.receiving = (
            Direction(
                self.cipher, hashlib.sha256(shared + digest + letter + self.session_id).digest()
            )
            for letter in (b"C", b"D")
        )

    def login_request(self, key_file: Path) -> bytes:
        """Starts the login, and gives the sealed request that will complete it."""
        self.send(SERVICE_REQUEST, strings(b"ssh-userauth"))
        self.expect(SERVICE_ACCEPT)
        key = load_ssh_private_key(key_file.read_bytes(), None)
        assert isinstance(key, Ed25519PrivateKey)
        public = strings(
            b"ssh-ed25519", key.public_key().public_bytes(Encoding.Raw, PublicFormat.Raw)
        )
        request = strings(self.server.user.encode(), b"ssh-connection", b"publickey")
        request += b"\1" + strings(b"ssh-ed25519", public)
        signature = key.sign(strings(self.session_id) + bytes([USERAUTH_REQUEST]) + request)
        return self.seal(USERAUTH_REQUEST, request + strings(strings(b"ssh-ed25519", signature)))

    def log_in(self, key_file: Path) -> None:
        self.socket.sendall(self.login_request(key_file))
        self.expect(USERAUTH_SUCCESS)

    def ping(self, data: bytes) -> None:
        self.send(PING, strings(data))
        assert self.expect(PONG) == strings(data)
