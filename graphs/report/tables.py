"""Find the table in a text file or a sheet, and give DuckDB a file that begins with its header."""

import csv
import io
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from retinue.graphs import decoding
from retinue.graphs.platforms.platform import Platform, platform_of
from retinue.graphs.report import columns, problems
from retinue.graphs.report.problems import DataError, Note
from retinue.graphs.report.reading import Reading

HEADER_WITHIN = 50
ROWS_SAMPLED = 200
BYTES_SAMPLED = 1 << 17
LARGEST_WORKBOOK_MB = 50
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

Row = tuple[int, list[str]]
"""The number of a row as its user sees it, and its cells."""


@dataclass(eq=False)
class Table:
    name: str
    rows: Callable[[], Iterator[Row]]
    """Every row from the top. It is slow, and serves sheets, untidy text and messages."""
    header_row: int
    header: list[str]
    candidates: dict[str, list[int]]
    sample: list[list[str]]
    delimiter: str = ","
    typed_with: str = ""
    """The file's own delimiter, which hints at its decimal mark. A sheet has none."""
    path: Path = Path()
    """UTF-8 text that begins with the header."""
    is_tidy: bool = False
    """Each row has one cell more than the header, for what did not fit."""
    roles: dict[str, int] = field(default_factory=dict)
    platform: Platform | None = None
    per_order: set[str] = field(default_factory=set)
    """The roles whose cells belong to the order, and not to the row."""
    statuses: list[tuple[str, str]] = field(default_factory=list)
    """Patterns for a status, each with the state that it means."""

    def body(self) -> Iterator[Row]:
        return (row for row in self.rows() if row[0] > self.header_row)

    def tidy(self, copy: Path) -> None:
        """Write the rows again with one width, one line ending and regular quoting."""
        width = len(self.header)
        with copy.open("w", encoding="utf-8", newline="") as out:
            writer = csv.writer(out)
            writer.writerow(["header"] * (width + 1))
            padding = [""] * width
            writer.writerows([*(cells + padding)[:width], "".join(cells[width:]).strip()] for _, cells in self.body())
        self.path, self.delimiter, self.is_tidy = copy, ",", True


def tables_in(file: Path, reading: Reading, scratch: Callable[[], Path], notes: list[Note]) -> list[Table]:
    with file.open("rb") as raw:
        head = raw.read(decoding.BYTES_EXAMINED)
    if head.startswith(_WORKBOOK_MARKS):
        return _sheets(file, reading, scratch, notes)
    try:
        encoding = reading.encoding or decoding.encoding_of(head).removesuffix("-sig")
    except UnicodeError:
        raise DataError(problems.NOT_TEXT, file=file.name) from None
    if (
        not reading.encoding
        and not encoding.startswith("utf")
        and not any(note.phrase is problems.READ_AS for note in notes)
    ):
        notes.append(Note(problems.READ_AS, file=file.name, encoding=encoding))
    return [_text_table(file, head[:BYTES_SAMPLED].decode(encoding, "replace"), encoding, reading, scratch)]


def _text_table(file: Path, top: str, encoding: str, reading: Reading, scratch: Callable[[], Path]) -> Table:
    readings = []
    for delimiter in sorted(",;\t|", key=top.count, reverse=True):
        first_rows = _numbered(
            file.name, csv.reader(io.StringIO(top.lstrip("\ufeff"), newline=""), delimiter=delimiter)
        )
        readings.append(_table(file.name, partial(_text_rows, file, encoding, delimiter), first_rows, reading))
        readings[-1].delimiter = readings[-1].typed_with = delimiter
        if not columns.lacking(readings[-1].candidates) and len(readings[-1].header) > 1:
            break
    table = _checked(max(readings, key=lambda each: (len(each.candidates), len(each.header))))
    table.path = file
    if table.header_row > 1 or encoding != "utf-8":
        table.path = scratch()
        try:
            with (
                file.open(encoding=encoding, newline="") as text,
                table.path.open("w", encoding="utf-8", newline="") as out,
            ):
                for _ in range(table.header_row - 1):
                    text.readline()
                shutil.copyfileobj(text, out)
        except UnicodeError:
            raise DataError(problems.NOT_TEXT, file=file.name) from None
    return table


def _text_rows(file: Path, encoding: str, delimiter: str) -> Iterator[Row]:
    try:
        with file.open(encoding=encoding, newline="") as text:
            lines = (line.removeprefix("\ufeff") for line in text)
            for number, cells in _numbered(file.name, csv.reader(lines, delimiter=delimiter)):
                # An open quotation mark takes the rows after it into its cell.
                if any(cell.count(delimiter) > max(2, len(cells)) and "\n" in cell for cell in cells[-1:]):
                    raise DataError(problems.BAD_QUOTE, file=file.name, row=number)
                yield number, cells
    except UnicodeError:
        raise DataError(problems.NOT_TEXT, file=file.name) from None


def _numbered(name: str, reader: Any) -> Iterator[Row]:
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error:
        raise DataError(problems.BAD_QUOTE, file=name, row=number) from None


def _sheets(file: Path, reading: Reading, scratch: Callable[[], Path], notes: list[Note]) -> list[Table]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if file.stat().st_size > LARGEST_WORKBOOK_MB << 20:
        raise DataError(problems.BIG_WORKBOOK, file=file.name, limit=LARGEST_WORKBOOK_MB)
    try:
        with file.open("rb") as raw:
            book = CalamineWorkbook.from_filelike(raw)
        listed = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        wanted = [each for each in listed if each.name.casefold() == (reading.sheet or each.name).casefold()]
        sheets = [(each, book.get_sheet_by_name(each.name)) for each in wanted]
    except CalamineError as error:
        raise DataError(problems.BAD_WORKBOOK, file=file.name, cause=error) from None
    if not wanted:
        names = ", ".join(each.name for each in listed)
        raise DataError(problems.NO_SHEET, file=file.name, sheet=reading.sheet, sheets=names)
    fullness: dict[Table, tuple[bool, bool, int]] = {}
    for about, sheet in (each for each in sheets if each[1].height):
        table = _table(f"{file.name} [{about.name}]", partial(_sheet_rows, sheet), _sheet_rows(sheet), reading)
        needed = table.candidates.keys() & {"quantity", "price", "date"}
        fullness[table] = (
            not columns.lacking(table.candidates),
            about.visible == SheetVisibleEnum.Visible,
            len(needed),
        )
    if not fullness:
        raise DataError(problems.EMPTY_FILE, file=file.name)
    # A summary beside the rows that it sums must not be added to them.
    tables = [_checked(table) for table, full in fullness.items() if full == max(fullness.values())]
    notes += [Note(problems.SHEET_NOT_READ, file=table.name) for table in fullness if table not in tables]
    for table in tables:
        table.tidy(scratch())
    return tables


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    return ((number, list(map(_as_text, cells))) for number, cells in enumerate(sheet.iter_rows(), 1))


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        # Excel itself keeps 15 digits. A fourth decimal shows that the point in 1.234 marks no thousands.
        return str(int(cell)) if cell.is_integer() else re.sub(r"\.\d{3}$", r"\g<0>0", f"{cell:.15g}")
    return cell.isoformat()[:10] if isinstance(cell, date) else str(cell)


def _table(name: str, rows: Callable[[], Iterator[Row]], first_rows: Iterator[Row], reading: Reading) -> Table:
    """The header is the first row that names what revenue needs, or else the one that comes nearest."""
    top = list(islice((row for row in first_rows if "".join(row[1]).strip()), ROWS_SAMPLED))
    best = Table(name, rows, 0, [], {}, [])
    for at, (number, cells) in enumerate(top[:HEADER_WITHIN]):
        platform = platform_of(header := columns.without(cells, reading.ignore))
        candidates = columns.roles_in(header, reading.columns, platform)
        table = Table(name, rows, number, cells, candidates, [c for _, c in top[at + 1 :]], platform=platform)
        if _promise(table) > _promise(best):
            best = table
        if (best.platform or "price" in best.candidates) and _promise(best)[0]:
            break
    return best


def _promise(table: Table) -> tuple[bool, int, int]:
    """Columns given by their numbers fit any row, so a header must also be wider than a title."""
    filled = sum(bool(cell.strip()) for cell in table.header)
    return not columns.lacking(table.candidates) and filled > 1, len(table.candidates), min(filled, 2)


def _checked(table: Table) -> Table:
    if not table.header:
        raise DataError(problems.EMPTY_FILE, file=table.name)
    if role := columns.lacking(table.candidates):
        found = {"header": shown(table.header), "role": columns.ROLES[role], "key": role}
        raise DataError(problems.NO_HEADER, file=table.name, rows=HEADER_WITHIN, **found)
    table.roles = columns.one_each(table.name, table.header, table.candidates)
    return table


def sampled(table: Table, column: str | int) -> list[str]:
    """The first cells that are not blank, of a role or a position."""
    at = table.roles[column] if isinstance(column, str) else column
    return [cells[at] for cells in table.sample if at < len(cells) and cells[at].strip()]


def shown(header: Sequence[str]) -> str:
    return ", ".join(cell.strip()[:30] for cell in header if cell.strip())[:240]
