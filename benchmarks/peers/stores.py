"""How large a contender's store is, while it is open."""

import sqlite3
from contextlib import closing
from pathlib import Path

from benchmarks.peers.job import Job


def postgres_bytes(url: str) -> int:
    import psycopg

    with psycopg.connect(url) as connection:
        return connection.execute("SELECT pg_database_size(current_database())").fetchone()[0]


def bytes_in(job: Job) -> int:
    """A SQLite file is taken at the size that it will have once its write-ahead log is folded in."""
    if job.postgres:
        return postgres_bytes(job.postgres)
    if not Path(job.sqlite).exists():
        return job.stored_bytes()
    with closing(sqlite3.connect(job.sqlite)) as connection:
        return connection.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[
            0
        ]
