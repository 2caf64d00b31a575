import pytest

from tests.kit.desk import Desk


@pytest.fixture
def desk(tmp_path):
    return Desk(str(tmp_path / "shop.db"))
