"""Say how the statuses, discounts and refunds were read, and warn of what may make the total wrong."""

import re
from collections.abc import Iterator, Sequence

from retinue.graphs.report import columns, problems, sql, terms
from retinue.graphs.report.files import some_of
from retinue.graphs.report.lines import cells_of
from retinue.graphs.report.problems import Note
from retinue.graphs.report.reading import Reading
from retinue.graphs.report.sql import Connection
from retinue.graphs.report.tables import Table
from retinue.nodes.text.phrases import Phrase

_ORDER_TOTAL = re.compile("order(total|amount|value)|订单总?金额")


def settle_repeats(db: Connection, table: Table, reading: Reading) -> Iterator[Note]:
    """A figure that is the same on every row of each order is the order's own, and is counted once."""
    if table.platform or "order" not in table.roles:
        return
    for role in sorted(
        {"amount", "discount", "refund"} & table.roles.keys() - table.per_order - reading.columns.keys()
    ):
        column = table.header[table.roles[role]].strip()
        if role == "amount" and not _ORDER_TOTAL.fullmatch(columns.plain(column)):
            continue
        order, cell = f"c{table.roles['order']}", f"c{table.roles[role]}"
        query = f"""SELECT bool_and(is_same) FROM (
            SELECT count(DISTINCT coalesce({cell}, '')) = 1 AS is_same FROM {cells_of([table])} WHERE {order} <> ''
            GROUP BY {order} HAVING count(*) > 1 AND bool_or(regexp_matches({cell}, '[1-9]')))"""
        if db.execute(query).fetchall()[0][0]:
            table.per_order.add(role)
            yield Note(problems.REPEATED, file=table.name, column=column, key=role)


def how_read(db: Connection, tables: Sequence[Table]) -> Iterator[Note]:
    alike: dict[tuple[object, str], list[str]] = {}
    for table in tables:
        used = ", ".join(f'{role}="{table.header[at].strip()}"' for role, at in table.roles.items())
        alike.setdefault((table.platform, used), []).append(table.name)
    for (_, used), names in alike.items():
        if platform := next(table.platform for table in tables if table.name == names[0]):
            caveat = Phrase(platform.caveat.get("en", ""), platform.caveat.get("zh", ""))
            yield Note(problems.READ_AS_EXPORT, file=some_of(names), platform=platform.name, used=used, caveat=caveat)
        else:
            yield Note(problems.READ_WITH, file=some_of(names), used=used)
    for state, phrase in problems.NOT_SOLD.items():
        words = "list(DISTINCT left(status_word, 40)) FILTER (status_word <> '')"
        query = f"SELECT count(*), {words} FROM netted WHERE skip = '{state}'"
        ((count, said),) = db.execute(query).fetchall()
        if count:
            yield Note(phrase, count=count, statuses=f" ({some_of(sorted(said))})" if said else "")
    if _any(db, "is_added"):
        yield Note(problems.REFUNDS_READ)


def doubts(db: Connection, tables: Sequence[Table]) -> Iterator[Note]:
    """`tables` are in the order of `netted.source`."""
    query = """SELECT left(unknown_status, 40) AS word, count(*) FROM netted WHERE skip IS NULL AND word IS NOT NULL
        GROUP BY word ORDER BY 2 DESC, word"""
    if unknown := db.execute(query).fetchall():
        words = [f'"{word}"' for word, _ in unknown]
        named = {table.header[table.roles[r]].strip() for table in tables for r in terms.STATUSES if r in table.roles}
        values = {"count": sum(count for _, count in unknown), "column": some_of(sorted(named))}
        yield Note(problems.UNKNOWN_STATUS, statuses=some_of(words), first=unknown[0][0], **values)
    unstated = [at for at, table in enumerate(tables) if "refund" not in table.roles]
    if unstated and _any(db, f"state = 'partly_refunded' AND source IN ({sql.listed(unstated)})"):
        yield Note(problems.REFUND_UNSTATED)
    if _any(db, "is_added OR skip = 'cancelled'") and _any(db, "amount < 0 AND NOT is_added AND skip IS NULL"):
        yield Note(problems.REFUNDED_TWICE)
    if len(names := sorted({table.platform.name for table in tables if table.platform})) > 1:
        yield Note(problems.TWO_PLATFORMS, platforms=", ".join(names))
    if len(exports := [at for at, table in enumerate(tables) if table.platform]) > 1:
        query = f"""SELECT count(*), min("order") FROM (SELECT "order" FROM netted WHERE "order" IS NOT NULL
            AND source IN ({sql.listed(exports)}) GROUP BY "order" HAVING count(DISTINCT source) > 1)"""
        ((count, first),) = db.execute(query).fetchall()
        if count:
            yield Note(problems.OVERLAP, count=count, order=first[:40])


def _any(db: Connection, condition: str) -> bool:
    return bool(db.execute(f"SELECT 1 FROM netted WHERE {condition} LIMIT 1").fetchone())
