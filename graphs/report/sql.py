"""DuckDB connections and literals. Values go in as literals, because binding one makes DuckDB import numpy."""

from collections.abc import Iterable
from pathlib import Path

import duckdb

Connection = duckdb.DuckDBPyConnection
MEMORY_LIMIT = "600MB"
_SPACES = " \t\n\u3000"


def connect(scratch: Path, database: Path | None = None, *, read_only: bool = False) -> Connection:
    """What does not fit the memory limit goes to `scratch`."""
    connection = duckdb.connect(
        database or ":memory:",
        read_only=read_only,
        config={
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": str(scratch),
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
        },
    )
    # In Jupyter without ipywidgets the bar is off, and DuckDB refuses even to turn it off.
    if connection.execute("SELECT current_setting('enable_progress_bar')").fetchone() == (True,):
        connection.execute("SET enable_progress_bar = false")
    return connection


def literal(value: object) -> str:
    return "'" + str(value).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def name(column: str) -> str:
    """`order` is a keyword."""
    return f'"{column}"'


def listed(values: Iterable[object]) -> str:
    return ", ".join(map(literal, values))


def label(cell: str) -> str:
    """A name without stray spaces, or an id without a spreadsheet's ".0" or ",0". Null where it is blank."""
    trimmed = f"trim(replace({cell}, '\u00a0', ' '), '{_SPACES}')"
    # Trimming is slow, and these tests are not.
    ends = [f"ends_with({cell}, '{end}')" for end in (*_SPACES, ".0", ",0")]
    is_untidy = " OR ".join([f"{cell} < '!'", f"starts_with({cell}, '\u3000')", f"contains({cell}, '\u00a0')", *ends])
    tidied = f"CASE WHEN regexp_full_match({cell}, ' *\\d+[.,]0 *') THEN {trimmed}[:-3] ELSE nullif({trimmed}, '') END"
    return f"CASE WHEN {is_untidy} THEN {tidied} ELSE {cell} END"
