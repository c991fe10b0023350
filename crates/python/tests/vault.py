"""A KMS on loopback: the two calls of HashiCorp Vault's transit engine that Tink's client makes."""

import base64
import json
import os
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import hvac
import requests
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from tink.integration import hcvault


class Vault(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.keys: dict[str, AESGCM] = defaultdict(lambda: AESGCM(os.urandom(32)))
        self.calls: list[str] = []
        self.fault: str | None = None
        """How it is out of order: "sealed" answers with an error, and "gone" hangs up."""
        self.session = requests.Session()
        self.session.trust_env = False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def aead(self, name: str) -> Any:
        """Return Tink's own client for a key."""
        url = f"http://127.0.0.1:{self.server_port}"
        client = hvac.Client(url, token="made-up", session=self.session)
        return hcvault.new_aead(f"transit/keys/{name}", client)

    def stop(self) -> None:
        self.session.close()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    server: Vault

    def do_POST(self) -> None:
        *_, step, name = self.path.split("/")
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append(step)
        key = self.server.keys[name]
        if self.server.fault == "sealed":
            self.answer(503, {"errors": ["Vault is sealed"]})
        elif self.server.fault == "gone":
            return
        elif step == "encrypt":
            nonce = os.urandom(12)
            blob = nonce + key.encrypt(nonce, base64.b64decode(request["plaintext"]), None)
            self.answer(200, {"data": {"ciphertext": f"vault:v1:{blob.hex()}"}})
        else:
            blob = bytes.fromhex(request["ciphertext"].removeprefix("vault:v1:"))
            plaintext = base64.b64encode(key.decrypt(blob[:12], blob[12:], None))
            self.answer(200, {"data": {"plaintext": plaintext.decode()}})

    def answer(self, status: int, body: object) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_: object) -> None:
        pass
