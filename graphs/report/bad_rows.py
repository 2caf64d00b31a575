"""Name the first row that could not be read, and why."""

import re

from retinue.graphs.report import dates, numerals, problems, terms
from retinue.graphs.report.lines import NOTHING, Spelling, parsed
from retinue.graphs.report.problems import DataError, Note
from retinue.graphs.report.sql import Connection, literal
from retinue.graphs.report.tables import Table

_READ_AS = {"quantity": "quantity", "price": "price", "amount": "stated", "date": "day"}
_READ_AS |= {role: role for role in terms.MONEY}
CHARS_SHOWN = 40


def check_for_ambiguity(connection: Connection, spelled: dict[Table, Spelling]) -> None:
    """Such rows are not bad, so `--skip-bad-rows` must not drop them."""
    for table, spelling in spelled.items():
        open_points = [(role, f"^{numerals.EITHER_MARK}$") for role, mark in spelling.marks if not mark]
        open_points += [("date", dates.NEEDS_ORDER)] if "date" in table.roles and not spelling.date_order else []
        for role, pattern in open_points:
            at = table.roles[role]
            if found := _first_bad(connection, table, spelling, f"regexp_matches(c{at}, {literal(pattern)})"):
                row, cells, _ = found
                phrase = problems.DATE_ORDER if role == "date" else problems.DECIMAL_MARK
                raise DataError(phrase, file=table.name, row=row, value=_cut(cells[at]), column=table.header[at])


def first_bad_row(connection: Connection, spelled: dict[Table, Spelling], count: int) -> DataError:
    table, (row, cells, unread) = next(
        (table, found) for table, spelling in spelled.items() if (found := _first_bad(connection, table, spelling))
    )
    cause = Note(problems.EXTRA_CELLS)
    if unread and not "".join(cells[len(table.header) :]):
        at = table.roles[unread[0]]
        phrase = problems.NO_DATE if unread[0] == "date" else problems.NO_NUMBER
        cause = Note(phrase if cells[at] else problems.BLANK_CELL, value=_cut(cells[at]), column=table.header[at])
    return DataError(problems.BAD_ROW, file=table.name, row=row, cause=cause, count=count)


def _first_bad(
    connection: Connection, table: Table, spelling: Spelling, condition: str = "true"
) -> tuple[int | str, list[str], list[str]] | None:
    """Its number, its cells, and the roles whose cells gave no value."""
    roles = [role for role in _READ_AS if role in table.roles]
    cells = ", ".join(f"coalesce(c{at}, '')" for at in range(len(table.header) + table.is_tidy))
    values = ", ".join(f"{_READ_AS[role]} IS NULL" for role in roles)
    query = (
        f"SELECT [{cells}], [{values}] FROM ({parsed([table], spelling)}) WHERE skip = 'bad' AND {condition} LIMIT 1"
    )
    if not (found := connection.execute(query).fetchone()):
        return None
    # DuckDB does not tell line numbers, so the row is looked for again by its text.
    text = _letters(found[0])
    row = next((number for number, each in table.body() if _letters(each) == text), "?")
    unread = [role for role, is_null in zip(roles, found[1], strict=True) if is_null]
    if terms.has_terms(table):  # Some of its cells may be blank, so the fault is first looked for in the others.
        unread.sort(key=lambda role: bool(re.fullmatch(NOTHING, found[0][table.roles[role]])))
    return row, [cell.strip() for cell in found[0]], unread


def _letters(cells: list[str]) -> str:
    return "".join(cells).replace(" ", "").replace('"', "")


def _cut(value: str) -> str:
    return value if len(value) <= CHARS_SHOWN else f"{value[:CHARS_SHOWN]}…"
