import pytest

from retinue import open_checkpointer
from tests.kit import web_app
from tests.kit.desk import desk_folder
from tests.kit.web import serving


@pytest.fixture
def store(database_url):
    with open_checkpointer(database_url) as opened:
        yield opened


@pytest.fixture
def till(store):
    with serving(web_app.till(store)) as server:
        yield server


@pytest.fixture
def desk(store, database_url, tmp_path):
    folder = desk_folder(tmp_path, 'name = "Willow Goods"\nrefunds.review_above = 50')
    (folder / "help" / "shipping.md").write_text("# Shipping abroad\n\nWe ship to Canada.")
    with serving(web_app.desk(store, desk=folder, shop=database_url)) as server:
        yield server
