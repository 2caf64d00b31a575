import shutil
from pathlib import Path

import pytest
from langchain_core.messages import BaseMessage
from langgraph.types import Send

from retinue import StoreError, open_checkpointer
from retinue.checkpoints.database import FORMAT_VERSION
from retinue.graphs.support.shop import Shop
from retinue.graphs.support.tables import ShopRow
from tests.kit.refunds import ASKS, CONFIG, EXPLAINS, THANKS, refund_desk, refunds_paid
from tests.kit.stores import contents, fault_in, heard, said, sql
from tests.kit.turns import decides, reply, says

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_an_approval_stored_in_any_format_so_far_is_finished(version, run, tmp_path):
    shutil.copytree(FIXTURES / f"format_{version}", tmp_path, dirs_exist_ok=True)
    assert refunds_paid("shop.sqlite") == 0
    with open_checkpointer("threads.sqlite") as store:
        graph = refund_desk(store, "shop.sqlite")
        assert "89.90" in reply(run(graph, decides("approve"), CONFIG))
        messages = run(graph, says(THANKS), CONFIG)["messages"]
        assert said(messages) == heard(graph, "refund") == [ASKS, EXPLAINS, THANKS]
    assert (refunds_paid("shop.sqlite"), fault_in(messages)) == (1, None)


def test_stored_state_is_messages_and_json(store):
    def foreign(value):
        if isinstance(value, Send):
            return foreign(value.arg)
        if isinstance(value, dict | list):
            return [odd for each in (value.values() if isinstance(value, dict) else value) for odd in foreign(each)]
        return [] if value is None or isinstance(value, str | int | float | BaseMessage) else [value]

    graph = refund_desk(store, "shop.sqlite")
    for given in (says(ASKS), says(EXPLAINS), decides("approve")):
        graph.invoke(given, CONFIG)
    states = [stored.checkpoint["channel_values"] for stored in store.list(CONFIG)]
    assert any("outcome" in state for state in states)
    assert foreign(states) == []


def test_a_newer_thread_store_is_refused_untouched(database_url, store):
    sql(database_url, "UPDATE retinue_format SET version = 99")
    before = contents(database_url)
    with pytest.raises(StoreError, match=r"version 99.*Upgrade"):
        open_checkpointer(database_url)
    assert contents(database_url) == before


def test_a_newer_shop_is_refused(database_url):
    Shop(database_url).export()
    sql(database_url, f"UPDATE {ShopRow.__tablename__} SET format_version = 99")
    with pytest.raises(StoreError, match=r"version 99.*Upgrade"):
        Shop(database_url).export()
