"""Run a query that a model wrote, on a read-only copy of the rows from which no file can be reached."""

import threading
from decimal import Decimal
from pathlib import Path
from weakref import WeakKeyDictionary

import duckdb

from retinue.graphs.report import sql
from retinue.graphs.report.analysis import cut
from retinue.graphs.report.findings import Rows
from retinue.graphs.report.sales import Ledger
from retinue.nodes.spec.errors import InputError, one_line

MOST_ROWS = 50
MOST_COLUMNS = 8
LONGEST_QUERY = 4_000
SECONDS = 20.0
TABLE = "sales(order_id, day DATE, product, customer, region, quantity, price, amount)"

_copies: WeakKeyDictionary[Ledger, Path] = WeakKeyDictionary()


class QueryError(InputError):
    """Its message tells the model what to change."""


def rows_for(ledger: Ledger, query: str, seconds: float = SECONDS) -> Rows:
    if len(query) > LONGEST_QUERY:
        raise QueryError(f"The query is over {LONGEST_QUERY:,} characters. Shorten it.")
    with sql.connect(ledger.scratch(), _copy_of(ledger), read_only=True) as db:
        db.execute("SET max_temp_directory_size = '2GB'; SET enable_external_access = false")
        db.execute("SET lock_configuration = true")
        deadline = threading.Timer(seconds, db.interrupt)
        deadline.start()
        try:
            if [each.type for each in db.extract_statements(query)] != [duckdb.StatementType.SELECT]:
                raise QueryError("Only one SELECT can run. The data is read-only.")
            relation = db.sql(query)
            columns = relation.columns
            if len(columns) > MOST_COLUMNS:
                raise QueryError(f"The query gives {len(columns)} columns. Select at most {MOST_COLUMNS}.")
            # As text, cut by DuckDB, so that a huge cell never reaches Python's memory.
            found = relation.limit(MOST_ROWS + 1).project("left(COLUMNS(*)::VARCHAR, 200)").fetchall()
            is_number = [each.id in ("decimal", "double", "float") for each in relation.types]
        except duckdb.InterruptException:
            raise QueryError(f"The query was stopped after {seconds:g} seconds. Write a simpler one.") from None
        except duckdb.Error as error:
            raise QueryError(f"The query failed: {one_line(error)} The only table is {TABLE}.") from None
        finally:
            deadline.cancel()
    rows = [list(map(_shown, row, is_number)) for row in found[:MOST_ROWS]]
    return Rows(query=query, columns=list(map(cut, columns)), rows=rows, has_more=len(found) > MOST_ROWS)


def _copy_of(ledger: Ledger) -> Path:
    if ledger not in _copies:
        copy = ledger.scratch()
        names = ", ".join(f"{sql.label(role)} AS {role}" for role in ("product", "customer", "region"))
        # With fewer decimals than the lines have, a product of two columns still fits a DECIMAL.
        numbers = ", ".join(f"{each}::DECIMAL(24, 6) AS {each}" for each in ("quantity", "price", "amount"))
        ledger.db.execute(f"""
            ATTACH {sql.literal(copy)} AS {copy.name};
            CREATE TABLE {copy.name}.sales AS SELECT {sql.label(sql.name("order"))} AS order_id, day, {names}, {numbers}
                FROM lines WHERE skip IS NULL;
            DETACH {copy.name}""")
        _copies[ledger] = copy
    return _copies[ledger]


def _shown(cell: str | None, is_number: bool) -> str:
    if cell is None:
        return ""
    return cut(f"{Decimal(cell):.6f}".rstrip("0").removesuffix(".") if is_number else cell)
