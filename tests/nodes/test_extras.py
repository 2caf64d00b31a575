import json
import sys

import pytest

from retinue import BuildError, StoreError, open_checkpointer
from retinue.graphs.support.shop import Shop
from retinue.nodes.spec.extras import needing

GIT = {"vcs": "git", "commit_id": "ab"}


@pytest.fixture
def installed_from(tmp_path, monkeypatch):
    def pretend(origin):
        (info := tmp_path / "retinue-1.dist-info").mkdir()
        (info / "direct_url.json").write_text(json.dumps(origin))
        monkeypatch.syspath_prepend(tmp_path)

    return pretend


@pytest.mark.parametrize(
    ("origin", "command"),
    [
        ({"url": "file:///src/r", "dir_info": {}}, '"retinue[report] @ file:///src/r"'),
        ({"url": "file:///r", "vcs_info": GIT}, '"retinue[report] @ git+file://localhost/r@ab"'),
        ({"url": "https://example.com/r", "vcs_info": GIT}, '"retinue[report] @ git+https://example.com/r@ab"'),
        ({"url": "file:///src/r", "dir_info": {"editable": True}}, '-e ".[report]"'),
        ({}, '-e ".[report]"'),
    ],
)
def test_a_missing_extra_is_installed_from_where_this_copy_came(origin, command, installed_from):
    installed_from(origin)
    with pytest.raises(BuildError, match="no_such_package is not installed") as raised, needing("report"):
        __import__("no_such_package")
    assert str(raised.value).endswith(f"pip install {command}")


@pytest.mark.parametrize("open_at", [open_checkpointer, lambda url: Shop(url).export()], ids=["threads", "shop"])
def test_a_store_on_postgresql_without_its_driver_names_the_same_command(open_at, installed_from, monkeypatch):
    installed_from({"url": "file:///src/r", "dir_info": {}})
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "retinue.checkpoints.postgres", raising=False)
    with pytest.raises(StoreError) as raised:
        open_at("postgresql://nobody@127.0.0.1/none")
    assert str(raised.value).endswith('pip install "retinue[postgres] @ file:///src/r"')
