"""Both vendors, as one server on loopback."""

import json
import sys
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any

import pytest

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


class Vendor(ThreadingHTTPServer):
    """Is sure about cracked goods, and unsure about the rest."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.is_down = False
        self.encodings: list[str | None] = []
        self.requests: list[Any] = []
        self.responses: list[bytes] = []

    def reply(self, path: str, body: bytes) -> tuple[int, object]:
        yes = 0.97 if b"cracked" in body else 0.8
        request = json.loads(body)
        self.requests.append(request)
        if self.is_down:
            return 403, {"detail": "No credit", "error": {"message": "No credit"}}
        answers: object = {"covered": {"type": "noul", "noul": yes}}
        if path == "/decisions":
            answers = [{"type": "predicate", "name": "covered", "probability": yes}]
        return 200, {"model": request["model"], "answers": answers, "usage": {}}


class Handler(BaseHTTPRequestHandler):
    server: Vendor

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        encoding = self.headers["Content-Encoding"]
        status, reply = self.server.reply(self.path, zstd.decompress(body) if encoding else body)
        # Indented, so that a body which an SDK wrote anew would have another digest.
        response = json.dumps(reply, indent=3).encode()
        self.server.encodings.append(encoding)
        self.server.responses.append(response)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(response)))
        self.end_headers()
        self.wfile.write(response)

    def log_message(self, *_: object) -> None:
        pass


@pytest.fixture
def vendor(monkeypatch: pytest.MonkeyPatch) -> Iterator[Vendor]:
    with Vendor() as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        for name in ["TYPESAFE", "OPENAI"]:
            monkeypatch.setenv(f"{name}_BASE_URL", server.url)
            monkeypatch.setenv(f"{name}_API_KEY", "test")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
        yield server
        server.shutdown()
