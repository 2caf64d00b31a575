"""A throw-away PostgreSQL cluster on loopback, from Debian's binaries."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg


def binaries():
    """The newest installed server's folder, or `None`."""
    found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max((path.parent for path in found), key=lambda folder: float(folder.parent.name), default=None)


class Cluster:
    def __enter__(self):
        self._user = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
        self._folder = Path(tempfile.mkdtemp(prefix="retinue-postgres-"))
        self.password = secrets.token_hex(8)
        (self._folder / "password").write_text(self.password)
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._run(
            "initdb", "--username=retinue", "--pwfile=password", "--auth=password", "--locale=C.UTF-8", "--no-sync"
        )
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        settings = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off -c max_connections=200"
        self._run("pg_ctl", "start", "--log=log", f"--options={settings}")

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=fast")

    def restart(self):
        self.stop()
        self.start()

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{uuid.uuid4().hex}"
        self._execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def drop_database(self, url):
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _url(self, name):
        return f"postgresql://retinue:{self.password}@127.0.0.1:{self.port}/{name}"

    def _execute(self, statement):
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program, *arguments):
        done = subprocess.run(
            [binaries() / program, "--pgdata=data", *arguments],
            cwd=self._folder,
            user=self._user,
            group=self._user,
            env={"PATH": os.defpath},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            log = self._folder / "log"
            raise RuntimeError(f"{program} failed: {done.stderr}{log.read_text() if log.exists() else ''}")
