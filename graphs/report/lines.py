"""The SQL that turns tables of text into lines of sales, in one pass and with no row lost."""

import glob
from collections.abc import Sequence
from dataclasses import dataclass

from retinue.graphs.platforms import statuses
from retinue.graphs.report import dates, numerals, terms
from retinue.graphs.report.columns import LABELS
from retinue.graphs.report.sql import listed, literal, name
from retinue.graphs.report.tables import Table, sampled

IRREGULAR = "an irregular row"
NUMBERS = ("quantity", "price", "amount", *terms.MONEY)
NOTHING = r"(?i)\s*(-*|null|none|n/a|无.*)\s*"
_TOTAL = r"(grand|sub)?[ -]?totals?|sum|summe|gesamt|合\s*计|总\s*计|小\s*计|总和|汇总|共计"


@dataclass(frozen=True)
class Spelling:
    """How a table writes its numbers and dates. What is not known yet is `None`."""

    marks: tuple[tuple[str, str | None], ...]
    """The decimal mark of each column of numbers."""
    currency: str | None
    date_order: str | None


def cells_of(tables: Sequence[Table]) -> str:
    """The columns are c0, c1 and so on. DuckDB guesses nothing, and raises on a row of another width."""
    table = tables[0]
    types = ", ".join(f"c{at}: 'VARCHAR'" for at in range(len(table.header) + table.is_tidy))
    paths = listed(glob.escape(str(each.path.absolute())) for each in tables)
    return (
        f"read_csv([{paths}], columns = {{{types}}}, delim = {literal(table.delimiter)}, header = true, quote = '\"', "
        "escape = '\"', auto_detect = false, strict_mode = true, hive_partitioning = false, compression = 'none')"
    )


def lines_of(spelled: dict[Table, Spelling], *, plain: bool) -> str:
    """A query with the columns `order`, `product`, `customer`, `region`, `day`, `quantity`, `price`, `amount`, `skip`.

    `skip` is null for a sale. For any other row it says why that is none. The `plain` query is a quarter cheaper, and
    raises `IRREGULAR` at the first row that is not a plainly written sale. Tables with terms come from `netted`.
    """
    alike: dict[object, list[Table]] = {}
    for table, spelling in spelled.items():
        if not terms.has_terms(table):
            key = tuple(table.header), tuple(table.roles.items()), table.delimiter, table.is_tidy, spelling
            alike.setdefault(key, []).append(table)
    wanted = ", ".join(map(name, (*LABELS, "day", "quantity", "price", "amount", "skip")))
    sources = [f"({parsed(tables, spelled[tables[0]], plain=plain)})" for tables in alike.values()]
    sources += ["netted"] if any(map(terms.has_terms, spelled)) else []
    return " UNION ALL ".join(f"SELECT {wanted} FROM {source}" for source in sources)


def parsed(tables: Sequence[Table], spelling: Spelling, *, plain: bool = False) -> str:
    """The cells, and beside them what they were read as."""
    table, marks = tables[0], dict(spelling.marks)
    cell = {role: f"c{at}" for role, at in table.roles.items()}
    first = [f"{cell.get(role, 'NULL::VARCHAR')} AS {name(role)}" for role in LABELS]
    for role in NUMBERS:
        as_type = numerals.QUANTITY if role == "quantity" else numerals.MONEY
        if role not in cell:
            read = f"NULL::{as_type}"
        elif plain:
            read = numerals.plain_number(cell[role], marks[role], as_type)
        else:
            digits = f"replace({cell[role]}, '%', '')" if role == "discount_percent" else cell[role]
            read = numerals.number(digits, marks[role], spelling.currency, as_type)
        first.append(f"{read} AS {'stated' if role == 'amount' else role}")
    day = "NULL::DATE"
    if "date" in cell:
        example = next(iter(sampled(table, "date")), "")
        first.append(f"{dates.usual_day(cell['date'], spelling.date_order, example)} AS usual_day")
        day = "usual_day" if plain else dates.day(cell["date"], "usual_day", spelling.date_order)
    amount = "stated::DECIMAL(38, 18)" if "amount" in cell else "quantity * price"
    if terms.has_terms(table):
        amount = _amount_with_terms(table, amount)
    fits = f"c{len(table.header)} IS NULL" if table.is_tidy else "true"
    is_sale = f"amount IS NOT NULL AND day {dates.IS_LIKELY} AND {fits}"
    otherwise = f"error('{IRREGULAR}')" if plain else _why_skipped(table, fits)
    return f"""SELECT *, CASE WHEN {is_sale} THEN NULL::VARCHAR ELSE {otherwise} END AS skip FROM (
        SELECT *, {day} AS day, {amount} AS amount FROM (SELECT *, {", ".join(first)} FROM {cells_of(tables)})
    )"""


def state_in(table: Table, cell: str) -> str:
    """The state that a status means. Null for words that are not known."""
    plain = f"trim(regexp_replace(lower({cell}), {literal(statuses.SEPARATORS)}, ' ', 'g'))"
    cases = (f"WHEN regexp_full_match({plain}, {literal(pattern)}) THEN '{state}'" for pattern, state in table.statuses)
    return f"CASE {' '.join(cases)} END"


def _amount_with_terms(table: Table, amount: str) -> str:
    """Null if a figure is unreadable. A blank amount is nothing in a platform's export, or in a row that is no sale."""
    cell = {role: f"coalesce(c{at}, '')" for role, at in table.roles.items()}
    readable = [
        f"({'stated' if role == 'amount' else role} IS NOT NULL OR regexp_full_match({cell[role]}, {literal(NOTHING)}))"
        for role in (*terms.MONEY, *(["amount"] if "amount" in cell else ["quantity", "price"]))
        if role in cell
    ]
    may_be_blank = [f"{state_in(table, cell[r])} IN ('unpaid', 'cancelled')" for r in terms.STATUSES if r in cell]
    may_be_blank += [f"regexp_matches({cell['date']}, '[0-9]')"] if table.platform and "date" in cell else []
    blank = f"CASE WHEN {' OR '.join(may_be_blank) or 'false'} THEN 0 END"
    return f"CASE WHEN {' AND '.join(readable)} THEN coalesce({amount}, {blank}) END"


def _why_skipped(table: Table, fits: str) -> str:
    """For a row that lacks an amount or a date. A sale with a blank date still counts."""
    # Only the columns in use are looked at, with the first for a label, since DuckDB then skips the others.
    used = sorted({0, *table.roles.values()})
    numbers = [at for role, at in table.roles.items() if role in NUMBERS]
    texts = [at for at in used if at not in numbers]

    def joined(positions: Sequence[int]) -> str:
        return f"concat_ws('|', '', {''.join(f'c{at}, ' for at in positions)}'')"

    def blank(positions: Sequence[int]) -> str:
        return f"regexp_full_match({joined(positions)}, '[|\\s\u00a0\u3000\x1a]*')"

    is_header = " AND ".join(
        f"contains(lower(c{at}), lower({literal(table.header[at].strip())})) AND amount IS NULL" for at in numbers
    )
    has_no_date = blank([table.roles["date"]]) if "date" in table.roles else "true"
    has_text = f"NOT {blank(texts)}" if texts else "true"
    return rf"""CASE
        WHEN NOT {fits} THEN 'bad'
        WHEN {blank(used)} THEN 'blank'
        WHEN {is_header} THEN 'header'
        WHEN day IS NOT NULL THEN 'bad'
        WHEN regexp_matches({joined(used)}, '(?i)\|\s*({_TOTAL})\s*[:：]?\s*\|') THEN 'total'
        WHEN amount IS NOT NULL THEN CASE WHEN NOT ({has_no_date} AND {has_text}) THEN 'bad' END
        WHEN {has_no_date} AND regexp_matches({joined(texts)}, '(?i)(\||\s)({_TOTAL})(\||\s|:|：)') THEN 'total'
        WHEN NOT ({has_text}) AND {len(texts) > 1} THEN 'total'
        WHEN {blank(used[1:])} AND regexp_matches(c0, '\pL.*[\s:：]|\p{{Han}}|^\W+$') AND {len(used) > 3} THEN 'remark'
        ELSE 'bad'
    END"""
