"""The thread store in one SQLite file, with a lock file for each thread that is in mid-turn."""

import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

import zstandard
from filelock import FileLock, Timeout
from langgraph.checkpoint.sqlite import SqliteSaver

from retinue.checkpoints.database import Database, Execute
from retinue.checkpoints.files import create_private
from retinue.checkpoints.integrity import ChecksumSerializer
from retinue.checkpoints.packing import FORMS, Stub
from retinue.nodes.text.plain_json import digest

IN_MEMORY = ":memory:"
BUSY_SECONDS = 20
WAL_PAGES = 250
LONGEST_PLAIN_BYTES = 8_000
_DECOMPRESS: dict[str, Callable[[bytes], bytes]] = {"zlib": zlib.decompress, "zstd": zstandard.decompress}
# An index ends in the rowid, so this one lists in the order of writing. A sub-agent has too few rows to need it.
_ORDER_INDEX = "CREATE INDEX IF NOT EXISTS retinue_order ON checkpoints (thread_id) WHERE checkpoint_ns = ''"

_ADVICE = {
    "SQLITE_BUSY": "Another program holds it. Close that program and try again.",
    "SQLITE_FULL": "Free some disk space and try again.",
    "SQLITE_IOERR": "Check that the disk has space and try again.",
    "SQLITE_CORRUPT": "It is damaged. Restore it from a backup, or move it away to start afresh.",
    "SQLITE_NOTADB": "It is damaged or is no database. Restore it from a backup, or name another file.",
}


class CompressingSerializer(ChecksumSerializer):
    """Stores a stub as its bare frame, and compresses any other large value, as PostgreSQL does by itself."""

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        if isinstance(obj, Stub):
            return obj.form, obj.frame
        kind, data = super().dumps_typed(obj)
        return (f"{kind}+zstd", zstandard.compress(data, 1)) if len(data) > LONGEST_PLAIN_BYTES else (kind, data)

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        (kind, _, codec), stored = data[0].partition("+"), data[1]
        if kind in FORMS:
            return {kind: stored}
        try:
            plain = _DECOMPRESS[codec](stored) if codec else stored
        except (KeyError, zlib.error, zstandard.ZstdError) as error:
            raise ValueError(error) from error
        return super().loads_typed((kind, plain))


class TransactionalSaver(SqliteSaver):
    """Writes in the store's transaction. The stock saver commits by itself, and after an error too."""

    def __init__(self, connect: Callable[[], sqlite3.Connection]) -> None:
        super().__init__(connect(), serde=CompressingSerializer())
        self._connect = connect
        self._lock = threading.RLock()
        self._state: Literal["open", "disconnected", "closed"] = "open"

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """For this Python thread alone, until the block ends."""
        with self._lock:
            if self._state == "disconnected":
                self.conn, self._state = self._connect(), "open"
            yield self.conn

    @contextmanager
    def cursor(self, transaction: bool = True) -> Iterator[sqlite3.Cursor]:
        with self.connection() as connection, closing(connection.cursor()) as cursor:
            yield cursor

    @contextmanager
    def paused(self, *, disconnect: bool) -> Iterator[None]:
        with self._lock:
            if disconnect and self._state == "open":
                self._state = "disconnected"
                self.conn.close()
            yield

    def close(self) -> None:
        with self._lock:
            self._state = "closed"
            self.conn.close()


class SqliteDatabase(Database):
    errors = (sqlite3.Error, OSError)
    serial = "INTEGER PRIMARY KEY"
    text_takes_bytes = True
    checkpoint_source = "json_extract(CAST(metadata AS TEXT), '$.source')"
    is_delta = "(type = 'delta')"
    packed_frame = "checkpoint"
    writes_table = "writes"
    write_order = ("rowid",)

    def __init__(self, path: str) -> None:
        super().__init__()
        file = None if path == IN_MEMORY else Path(path).expanduser().resolve()
        self.name = str(file or path)
        self._locks = file and file.with_name(f"{file.name}.locks")
        with self.as_store_errors():
            self._saver = TransactionalSaver(partial(_connect, file))
            self.watch_forks()
            if self._locks:
                self._locks.mkdir(mode=0o700, exist_ok=True)
            # Switching a new file to WAL ignores the busy time-out, so first opens take turns.
            with self._lock_file("setup") if self._locks else nullcontext(), self._saver.connection():
                is_set_up = self.is_set_up()
                self.saver.setup()
                if not is_set_up:
                    self.create_tables()
                self.statement(_ORDER_INDEX, ())

    def paused_for_fork(self) -> AbstractContextManager[object]:
        """SQLite notes its file locks in the process's memory, so a child would believe that it held them.

        Even a new connection there could then corrupt the file. So none is open at a fork, and each side reconnects.
        """
        return self._saver.paused(disconnect=self.name != IN_MEMORY)

    @property
    def saver(self) -> SqliteSaver:
        return self._saver

    @contextmanager
    def begin(self) -> Iterator[Execute]:
        with self._saver.connection() as connection, connection:
            yield lambda statement, values: connection.execute(statement, values).fetchall()

    def has_table(self, execute: Execute, table: str) -> bool:
        return bool(execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)))

    def lock_across_processes(self, thread: str) -> Callable[[], None] | None:
        if self._locks is None:
            return lambda: None
        lock = self._lock_file(digest(thread))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return None

        def unlock() -> None:
            # Removed while still held: filelock makes a waiter on the old file start again. Windows removes it itself.
            with suppress(OSError):
                Path(lock.lock_file).unlink()
            lock.release()

        return unlock

    def may_be_locked(self, thread: str) -> bool:
        return self._locks is None or (self._locks / digest(thread)).exists()

    def purge_deleted(self) -> None:
        with self.transaction() as execute:
            execute("PRAGMA wal_checkpoint(TRUNCATE)", ())

    def advice(self, error: Exception) -> str:
        code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        return _ADVICE.get(code, "Check that the path is a file that you may write, on a disk with space.")

    def close(self) -> None:
        self._saver.close()

    def _lock_file(self, name: str) -> FileLock:
        assert self._locks
        return FileLock(self._locks / name, timeout=3 * BUSY_SECONDS, mode=0o600, thread_local=False)


def _connect(file: Path | None) -> sqlite3.Connection:
    if file:
        create_private(file)
    connection = sqlite3.connect(file or IN_MEMORY, timeout=BUSY_SECONDS, check_same_thread=False)
    connection.executescript(
        "PRAGMA synchronous=FULL; PRAGMA secure_delete=ON;"
        f"PRAGMA wal_autocheckpoint={WAL_PAGES}; PRAGMA journal_size_limit={WAL_PAGES * 4096}"
    )
    return connection
