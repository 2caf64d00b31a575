"""A folder's passages in SQLite FTS5. The folder itself is only read."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from stat import S_ISREG

from filelock import FileLock

from retinue.graphs.research.passages import Passage
from retinue.graphs.research.readers import Flaw, read_document
from retinue.graphs.research.words import tokens
from retinue.nodes.spec.errors import InputError, StoreError, one_line
from retinue.nodes.text.plain_json import digest

FORMAT = 3
"""Raise it when the readers or the tokens change. Each folder then gets a new index."""
MAX_FILES = 5_000
MAX_PHRASES = 64

_TABLES = """
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, stamp TEXT NOT NULL, flaw TEXT);
CREATE TABLE IF NOT EXISTS passages (id INTEGER PRIMARY KEY, file TEXT, page INTEGER, headings TEXT, text TEXT);
CREATE INDEX IF NOT EXISTS passages_by_file ON passages (file);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (text, context);
"""
_COLUMNS = "file, page, headings, passages.text"


class Index:
    def __init__(self, folder: Path, indexes: Path | None) -> None:
        """`indexes` is the folder that keeps the index, or `None` for memory. Nothing is opened before first use."""
        self.folder, self._indexes = folder, indexes
        self._lock, self._in_memory = threading.Lock(), b""

    def refresh(self) -> list[str]:
        """Read the files that are new or have changed, and return their names. Each is committed by itself."""
        present = self._listing()
        with self._opened() as database:
            stored = dict(database.execute("SELECT name, stamp FROM files"))
            for name in stored.keys() - present.keys():
                with database:
                    _forget(database, name)
            changed = [name for name, (_, stamp) in present.items() if stored.get(name) != stamp]
            for name in changed:
                path, stamp = present[name]
                passages, flaw = read_document(path, name)
                with database:
                    _forget(database, name)
                    database.execute("INSERT INTO files VALUES (?, ?, ?)", (name, stamp, flaw))
                    for passage in passages:
                        _add(database, passage)
        return changed

    def flaws(self) -> dict[str, Flaw]:
        """The files that were skipped, those of unknown kinds last."""
        query = "SELECT name, flaw FROM files WHERE flaw NOT NULL ORDER BY flaw = 'unsupported', name"
        with self._opened() as database:
            return dict(database.execute(query))

    def search(self, phrases: Sequence[str], limit: int) -> list[Passage]:
        """The passages that hold any of the phrases, or stand under one, best first."""
        query = f"SELECT {_COLUMNS} FROM words JOIN passages ON id = words.rowid WHERE words MATCH ? "
        return self._passages(f"{query} ORDER BY bm25(words, 2, 1), id LIMIT ?", _any_of(phrases), limit)

    def files_with(self, phrases: Sequence[str], limit: int) -> list[str]:
        """The files that hold any of the phrases most often."""
        query = "SELECT file FROM words JOIN passages ON id = words.rowid WHERE words MATCH ? GROUP BY file"
        with self._opened() as database:
            rows = database.execute(f"{query} ORDER BY count(*) DESC, file LIMIT ?", (_any_of(phrases), limit))
            return [file for (file,) in rows]

    def document(self, file: str) -> list[Passage]:
        return self._passages(f"SELECT {_COLUMNS} FROM passages WHERE file = ? ORDER BY id", file)

    def everything(self, limit: int) -> list[Passage]:
        """In the order of the files' names, and of each file's text."""
        return self._passages(f"SELECT {_COLUMNS} FROM passages ORDER BY file, id LIMIT ?", limit)

    def _passages(self, query: str, *values: object) -> list[Passage]:
        with self._opened() as database:
            rows = database.execute(query, values)
            return [Passage(file, page, tuple(json.loads(headings)), text) for file, page, headings, text in rows]

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """One process at a time, so that a second one waits for the first's work and does not repeat it."""
        if self._indexes is None:
            with self._lock, closing(sqlite3.connect(":memory:")) as database:
                if self._in_memory:
                    database.deserialize(self._in_memory)
                database.executescript(_TABLES)
                yield database
                self._in_memory = database.serialize()
            return
        path = self._indexes / f"{digest(FORMAT, os.fsencode(self.folder.resolve()).hex())}.db"
        try:
            self._indexes.mkdir(parents=True, exist_ok=True, mode=0o700)
            with FileLock(path.with_suffix(".lock")), closing(sqlite3.connect(path)) as database:
                database.executescript(_TABLES)
                yield database
        except (sqlite3.Error, OSError) as error:
            raise StoreError(
                f"The index {path} cannot be used: {one_line(error)}. Delete it to rebuild it, or change RETINUE_HOME."
            ) from error

    def _listing(self) -> dict[str, tuple[Path, str]]:
        if not self.folder.is_dir():
            raise InputError(f"The sources {self.folder} are no folder. Name the folder that holds the documents.")
        found: dict[str, tuple[Path, str]] = {}
        own = self._indexes and self._indexes.resolve()
        for parent, folders, names in os.walk(self.folder):
            folders[:] = sorted(each for each in folders if each[0] != "." and Path(parent, each).resolve() != own)
            for path in (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$"))):
                with suppress(FileNotFoundError):  # A dead link, or a file that has just gone.
                    if S_ISREG((stat := path.stat()).st_mode):
                        name = os.fsencode(path.relative_to(self.folder).as_posix()).decode(errors="backslashreplace")
                        # The change time shows an edit that kept the size and restored the modification time.
                        found[name] = path, f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
            if len(found) > MAX_FILES:
                raise InputError(f"{self.folder} holds more than {MAX_FILES:,} files. Name a smaller folder.")
        return found


def _any_of(phrases: Sequence[str]) -> str:
    """Tokens hold only letters and digits, and stand in quotes, so nothing in a phrase is FTS5 syntax."""
    return " OR ".join(f'"{" ".join(tokens(phrase))}"' for phrase in phrases[:MAX_PHRASES] or [""])


def _forget(database: sqlite3.Connection, name: str) -> None:
    database.execute("DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE file = ?)", (name,))
    database.execute("DELETE FROM passages WHERE file = ?", (name,))
    database.execute("DELETE FROM files WHERE name = ?", (name,))


def _add(database: sqlite3.Connection, passage: Passage) -> None:
    row = (passage.file, passage.page, json.dumps(passage.headings), passage.text)
    number = database.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
    words = (" ".join(tokens(text)) for text in (passage.text, " ".join([passage.file, *passage.headings])))
    database.execute("INSERT INTO words (rowid, text, context) VALUES (?, ?, ?)", (number, *words))
