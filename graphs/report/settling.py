"""Work out each table's decimal mark, currency and date order from its own cells, or else from the other tables'."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from retinue.graphs.report import dates, numerals, problems, terms
from retinue.graphs.report.files import some_of
from retinue.graphs.report.lines import NUMBERS, Spelling, cells_of
from retinue.graphs.report.problems import DataError
from retinue.graphs.report.reading import Reading
from retinue.graphs.report.sql import Connection, literal
from retinue.graphs.report.tables import Table, sampled


def at_a_glance(table: Table, reading: Reading) -> Spelling:
    """From the first rows. What they leave open is read strictly, so a later row that depends on it is noticed."""
    marks = {role: reading.decimal or numerals.mark_in(sampled(table, role)) for role in NUMBERS if role in table.roles}
    money = _money(table)
    cells = [cell for role in (money, *terms.MONEY) if role in table.roles for cell in sampled(table, role)]
    currency = numerals.currency_in([*cells, table.header[table.roles[money]]])
    days = sampled(table, "date") if "date" in table.roles else []
    # Only all the rows can tell whether a short year stands first or last.
    order = _only(dates.orders_that_fit(days)) if dates.end_in_full_years(days) else None
    return Spelling(tuple(marks.items()), currency, reading.date_order or order)


def from_all_rows(connection: Connection, spelled: dict[Table, Spelling]) -> dict[Table, Spelling]:
    """What stays `None` after this is ambiguous."""
    own = {table: _numbers_settled(connection, table, spelling) for table, spelling in spelled.items()}
    days = {table: _days(connection, table) for table, spelling in own.items() if not spelling.date_order}
    fitting = {table: dates.orders_that_fit(each) for table, each in days.items() if each}
    shown = {spelling.date_order for spelling in own.values() if spelling.date_order}
    shown |= {order for orders in fitting.values() if len(orders) == 1 for order in orders}
    together = dates.orders_that_fit([day for each in days.values() for day in each])
    for table, orders in fitting.items():
        # A file of one day cannot show that its year stands first, but a folder of them can.
        if "ymd" not in together or orders == {"ymd"}:
            own[table] = replace(own[table], date_order=_only(orders) or _only(orders & shown))
    return {table: _with_borrowed_mark(table, own) for table in own}


def one_currency(connection: Connection, spelled: dict[Table, Spelling], wanted: str | None) -> str | None:
    """The sign or code of the only currency. A column of currencies goes before a sign in the cells."""
    named = {table: spelling.currency for table, spelling in spelled.items()}
    sources = [table for table in spelled if terms.has_terms(table)]
    query = "SELECT DISTINCT source, currency FROM netted WHERE skip IS NULL AND currency IS NOT NULL ORDER BY ALL"
    for source, rows in groupby(connection.execute(query).fetchall(), key=lambda row: row[0]):
        codes = [code[:20] for _, code in rows]
        if len(signs := {numerals.sign_of(code) for code in codes}) > 1:
            raise DataError(problems.MIXED_CURRENCIES, file=sources[source].name, codes=some_of(codes), code=codes[0])
        named[sources[source]] = signs.pop()
    tables = {currency: table.name for table, currency in named.items() if currency}
    if wanted and (other := next((each for each in tables if each != numerals.sign_of(wanted.upper())), None)):
        raise DataError(problems.OTHER_CURRENCY, file=tables[other], currency=other, wanted=wanted)
    if len(tables) > 1:
        (currency, file), (other, other_file), *_ = tables.items()
        raise DataError(problems.TWO_CURRENCIES, file=file, currency=currency, other_file=other_file, other=other)
    return next(iter(tables), None)


def _numbers_settled(connection: Connection, table: Table, spelling: Spelling) -> Spelling:
    shows_a_mark = f"^({'|'.join(numerals.SHOWS_MARK.values())})$"
    marks = {
        role: mark or numerals.mark_in(_first(connection, table, role, shows_a_mark)) for role, mark in spelling.marks
    }
    signed = rf"(?i)({numerals.ANY_CURRENCY}).*\d|\d.*({numerals.ANY_CURRENCY})"
    currency = spelling.currency or numerals.currency_in(_first(connection, table, _money(table), signed))
    return replace(spelling, marks=tuple(marks.items()), currency=currency)


def _with_borrowed_mark(table: Table, spelled: dict[Table, Spelling]) -> Spelling:
    """From the table's other columns, or tables with its delimiter. Where commas part the cells, it is the point."""

    def marks(tables: Sequence[Table]) -> set[str]:
        return {mark for each in tables for _, mark in spelled[each].marks if mark}

    alike = [each for each in spelled if each.typed_with == table.typed_with]
    usual = _only(marks([table])) or ("point" if table.typed_with == "," else _only(marks(alike)))
    return replace(spelled[table], marks=tuple((role, mark or usual) for role, mark in spelled[table].marks))


def _first(connection: Connection, table: Table, role: str, pattern: str) -> list[str]:
    cell = f"c{table.roles[role]}"
    query = f"SELECT {cell} FROM {cells_of([table])} WHERE regexp_matches({cell}, {literal(pattern)}) LIMIT 1"
    return [value for (value,) in connection.execute(query).fetchall()]


def _days(connection: Connection, table: Table) -> list[str]:
    """The distinct dates whose order matters, without their times."""
    if "date" not in table.roles:
        return []
    cell = f"c{table.roles['date']}"
    query = f"SELECT DISTINCT {dates.date_part('day')} FROM (SELECT DISTINCT split_part({cell}, ':', 1) AS day FROM "
    return sorted(day for (day,) in connection.execute(f"{query}{cells_of([table])})").fetchall() if day)


def _money(table: Table) -> str:
    return "amount" if "amount" in table.roles else "price"


def _only(values: set[str]) -> str | None:
    return next(iter(values)) if len(values) == 1 else None
