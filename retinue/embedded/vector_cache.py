"""Keep the examples' vectors in the user's cache folder, so that each is computed once. Messages are never kept."""

import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import numpy as np
from platformdirs import user_cache_path
from rich.console import Console
from rich.progress import track

from retinue.embedded.encoder import Encoder, Vectors
from retinue.nodes.text.plain_json import digest

logger = logging.getLogger("retinue")

STEP = 128


def example_vectors(encoder: Encoder, texts: Sequence[str]) -> Vectors:
    keys = {text: digest(encoder.identity, text) for text in texts}
    vectors: dict[str, Vectors] = {}
    with _cache() as cache:
        for text, key in keys.items():
            if row := cache.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone():
                vectors[text] = np.frombuffer(row[0], np.float32)
    if new := sorted(keys.keys() - vectors.keys(), key=lambda text: len(encoder.tokens(text))):
        console = Console(stderr=True)
        quiet = len(new) <= STEP or not console.is_terminal
        steps = range(0, len(new), STEP)
        for start in track(steps, "Learning the examples, once", console=console, disable=quiet, transient=True):
            vectors.update(zip(new[start : start + STEP], encoder.encode(new[start : start + STEP]), strict=True))
        with _cache() as cache:
            cache.executemany("REPLACE INTO vectors VALUES (?, ?)", [(keys[t], vectors[t].tobytes()) for t in new])
    return np.stack([vectors[text] for text in texts])


@contextmanager
def _cache() -> Iterator[sqlite3.Connection]:
    """A cache that cannot be used only costs time, so its errors go to the log."""
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            folder = user_cache_path("retinue", appauthor=False, ensure_exists=True)
            connection.execute("ATTACH ? AS kept", (str(folder / "vectors.db"),))
            connection.execute("CREATE TABLE IF NOT EXISTS kept.vectors (key TEXT PRIMARY KEY, vector BLOB)")
        except (OSError, sqlite3.Error) as error:
            logger.warning("The cache of vectors cannot be opened: %s", error)
        try:
            with connection:
                yield connection
        except sqlite3.Error as error:
            logger.warning("The cache of vectors cannot be used: %s", error)
