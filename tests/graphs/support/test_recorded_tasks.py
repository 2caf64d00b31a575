"""τ²-bench retail's recorded writes, replayed by a scripted model. This tests the rules, not a model."""

import json

import pytest

from retinue.graphs.support.records import ShopData
from retinue.graphs.support.shop import Shop
from retinue.graphs.support.shop_file import read_shop
from tests.kit.desk import Desk
from tests.kit.turns import decides, on, outside, pending

pytestmark = pytest.mark.slow


def test_the_whole_shop_comes_back_as_it_was_imported(database_url):
    shop = Shop(database_url)
    assert shop.fill(read_shop(outside("retail/db.json")))
    exported = json.loads(shop.export().model_dump_json(exclude_defaults=True))
    assert exported == json.loads(outside("retail/db.json").read_text())


def test_all_68_tasks_end_in_the_recorded_state(database_url):
    whole = json.loads(outside("retail/db.json").read_text())
    tasks = [json.loads(line) for line in outside("retail/tasks.jsonl").read_text().splitlines()]
    assert len(tasks) == 68
    desk = Desk(database_url)
    for task in tasks:
        user, thread = task["user_id"], task["id"]
        orders = {order: whole["orders"][order] for order in whole["users"][user]["orders"]}
        start = {"products": whole["products"], "users": {user: whole["users"][user]}, "orders": orders}
        desk.shop.fill(ShopData.model_validate(start), replace=True)
        for write in task["writes"]:
            waiting = pending(desk.start(write["name"], write["arguments"], thread=thread, user=user))
            assert [action["name"] for action in waiting] == ([] if write["refused"] else [write["name"]]), thread
            if waiting:
                desk.graph.invoke(decides("approve"), on(thread, user))
        assert desk.export() == {part: start[part] | task["changed"].get(part, {}) for part in start}, thread
