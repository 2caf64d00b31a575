from contextlib import ExitStack

import pytest

from retinue import open_checkpointer


@pytest.fixture
def open_store(database_url):
    """Each call opens the test's database again, as another worker would."""
    with ExitStack() as opened:
        yield lambda **options: opened.enter_context(open_checkpointer(database_url, **{"lock_seconds": 60} | options))


@pytest.fixture
def store(open_store):
    return open_store()
