"""A set of sales files, read on first use and again when one changes."""

import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import duckdb

from retinue.graphs.report import bad_rows, netting, netting_notes, problems, reversals, settling, sql, terms
from retinue.graphs.report.columns import LABELS, ROLES, is_named
from retinue.graphs.report.files import SAMPLE, files_at, some_of
from retinue.graphs.report.lines import IRREGULAR, cells_of, lines_of
from retinue.graphs.report.numerals import sign_of
from retinue.graphs.report.problems import DataError, Note
from retinue.graphs.report.reading import Reading
from retinue.graphs.report.tables import shown, tables_in

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


class Ledger:
    """The files as they were when read. Every row is accounted for, or reading raises `DataError`.

    `lines` is a view of the files, and the table `sums` holds what one pass over it gave. `warnings` name what
    may make the total wrong, and `notes` say how the files were read.
    """

    def __init__(self, files: list[Path], notes: list[Note], reading: Reading) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="retinue-", ignore_cleanup_errors=True)
        self._numbers = count()
        self.files, self.notes = files, notes
        self.db = sql.connect(self.scratch())
        self.tables = [table for file in files for table in tables_in(file, reading, self.scratch, notes)]
        for role, name in reading.columns.items():
            if not any(is_named(table.header, name) for table in self.tables):
                raise DataError(problems.NO_SUCH_COLUMN, key=role, name=name, header=shown(self.tables[0].header))
        self.warnings = [note for table in self.tables for note in terms.add_terms(table, reading)]
        self._reading = reading
        self._spelled = {table: settling.at_a_glance(table, reading) for table in self.tables}
        skipped = self._read(reading)
        self.currency = settling.one_currency(self.db, self._spelled, reading.currency)
        reversals.find(self.db)
        self.roles = {role for table in self.tables for role in table.roles}
        self._note(skipped)

    def scratch(self) -> Path:
        """A new path, which goes when the ledger does."""
        return Path(self._folder.name) / f"scratch{next(self._numbers)}"

    def add_up(self, into: str, condition: str = "true") -> None:
        """One pass that sums by order and by product at once. Names are tidied afterwards, when they are fewer."""
        names = ", ".join(f"{sql.label(name)} AS {name}" for name in ("product", "customer", "region"))
        self.db.execute(f"""
            CREATE OR REPLACE TABLE {into} AS SELECT * REPLACE ({names}) FROM (
                SELECT grouping(product) = 0 AS by_product, skip, sign, "order", day, customer, region, product,
                    count(*) AS rows, sum(quantity) AS units, sum(amount) AS revenue
                FROM (SELECT *, (amount > 0)::TINYINT - (amount < 0)::TINYINT AS sign FROM lines WHERE {condition})
                GROUP BY GROUPING SETS ((skip, sign, "order", day, customer, region), (skip, sign, product))
            )""")

    def _read(self, reading: Reading) -> dict[str | None, int]:
        """How many rows were skipped for each reason. A regular file takes one pass."""
        counts = self._pass(plain=True)
        if "bad" in counts:
            settled = settling.from_all_rows(self.db, self._spelled)
            if settled != self._spelled:
                self._spelled = settled
                counts = self._pass()
        if "bad" in counts:
            bad_rows.check_for_ambiguity(self.db, self._spelled)
            if not reading.skip_bad_rows or None not in counts:
                raise bad_rows.first_bad_row(self.db, self._spelled, counts["bad"])
        if None not in counts and "currency" in counts:
            raise DataError(problems.NO_SUCH_CURRENCY, wanted=reading.currency)
        if not counts.keys() & {None, *problems.NOT_SOLD}:
            raise DataError(problems.NO_ROWS, file=some_of([table.name for table in self.tables]))
        return counts

    def _pass(self, *, plain: bool = False) -> dict[str | None, int]:
        try:
            self._net()
            self.db.execute(f"CREATE OR REPLACE VIEW lines AS {lines_of(self._spelled, plain=plain)}")
            self.add_up("sums")
        except (duckdb.OutOfRangeException, duckdb.ConversionException):
            if plain:  # DuckDB moves a column's only try_cast into its reader, where it raises.
                return self._pass()
            raise DataError(problems.TOO_LARGE) from None
        except duckdb.InvalidInputException as error:
            if not (plain and IRREGULAR in str(error)) and not self._tidied():
                raise
            return self._pass()
        return dict(self.db.execute("SELECT skip, sum(rows) FROM sums WHERE by_product GROUP BY skip").fetchall())

    def _net(self) -> None:
        for table in self.tables:
            self.warnings += netting_notes.settle_repeats(self.db, table, self._reading)
        self.db.execute(netting.CREATE)
        for source, table in enumerate(filter(terms.has_terms, self.tables)):
            self.db.execute(netting.insert(table, self._spelled[table], source))
        if self._reading.currency:
            query = "SELECT DISTINCT currency FROM netted WHERE currency IS NOT NULL"
            wanted = sign_of(self._reading.currency.upper())
            if others := [code for (code,) in self.db.execute(query).fetchall() if sign_of(code) != wanted]:
                self.db.execute(f"DELETE FROM netted WHERE is_added AND currency IN ({sql.listed(others)})")
                self.db.execute(f"UPDATE netted SET skip = 'currency' WHERE currency IN ({sql.listed(others)})")

    def _tidied(self) -> bool:
        """Rewrite the tables that DuckDB's strict reader refuses."""
        refused = []
        for table in (table for table in self.tables if not table.is_tidy):
            try:
                self.db.execute(f"SELECT count(COLUMNS(*)) FROM {cells_of([table])}")
            except duckdb.InvalidInputException:
                refused.append(table)
                table.tidy(self.scratch())
        return bool(refused)

    def _note(self, skipped: dict[str | None, int]) -> None:
        if netted := [table for table in self.tables if terms.has_terms(table)]:
            self.notes += netting_notes.how_read(self.db, netted)
            self.warnings += netting_notes.doubts(self.db, netted)
        # A folder of like files would repeat each warning.
        alike = {(note.phrase.en, note.values.get("column")): note for note in reversed(self.warnings)}
        self.warnings = list(reversed(alike.values()))
        self.notes += [Note(phrase, count=skipped[why]) for why, phrase in problems.LEFT_OUT.items() if why in skipped]
        for role in ("date", *LABELS):
            if without := [table.name for table in self.tables if role not in table.roles]:
                self.notes.append(Note(problems.NO_COLUMN, role=ROLES[role], file=some_of(without)))
        query = "SELECT sum(rows) FROM sums WHERE NOT by_product AND skip IS NULL AND day IS NULL"
        if "date" in self.roles and (undated := self.db.execute(query).fetchall()[0][0]):
            self.notes.append(Note(problems.UNDATED, count=undated))
        if orders := sorted({each.date_order for each in self._spelled.values() if each.date_order}):
            self.notes.append(Note(problems.DATES_READ_AS, order=", ".join(orders)))


class Sales:
    """Creating one touches no file."""

    def __init__(self, files: Paths | None = None, reading: Reading | None = None) -> None:
        files = SAMPLE if files is None else files
        self._paths = [Path(each).absolute() for each in ([files] if isinstance(files, str | os.PathLike) else files)]
        self._reading = reading or Reading()
        self._lock = threading.RLock()
        self._read: tuple[object, Ledger] | None = None

    @contextmanager
    def ledger(self) -> Iterator[Ledger]:
        """One caller at a time has it."""
        with self._lock:
            try:
                files, notes = files_at(self._paths)
                version = [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
                if not self._read or self._read[0] != version:
                    self._read = version, Ledger(files, notes, self._reading)
            except OSError as error:
                raise DataError(problems.UNOPENED, file=error.filename, cause=error.strerror) from None
            yield self._read[1]
