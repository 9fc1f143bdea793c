"""A real PostgreSQL on loopback, in a temporary folder."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

# The server refuses to run as root, so root runs it as nobody.
USER = 65534 if os.geteuid() == 0 else None


class Server:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.url = f"postgres://admin@127.0.0.1:{self._port}/postgres"
        self._run("initdb", "--no-sync", "--no-locale", "-A", "trust", "-U", "admin", "data")

    def start(self) -> None:
        options = f"-h 127.0.0.1 -p {self._port} -k ''"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def crash(self) -> None:
        if Path(self._folder, "data", "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def _run(self, name: str, *arguments: str) -> None:
        debian = max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
        program = debian or shutil.which(name)
        assert program, f"there is no {name}; install PostgreSQL"
        subprocess.run([program, *arguments], cwd=self._folder, user=USER, group=USER, check=True)


@contextmanager
def running() -> Iterator[Server]:
    with TemporaryDirectory() as folder:
        if USER:
            os.chown(folder, USER, USER)
        server = Server(folder)
        try:
            server.start()
            yield server
        finally:
            server.crash()
