import json
from pathlib import Path

import pytest

from tests.kit.desk import Desk


@pytest.fixture
def shop(terminal, monkeypatch, tmp_path):
    """The demo shop's records under other names, and a database that is still empty."""
    records = json.loads(terminal.out("shop", "export").replace('"demo"', '"lin_wei"'))
    monkeypatch.setenv("RETINUE_SHOP_URL", f"sqlite:///{tmp_path / 'new.db'}")
    return records


def saved(records, encoding="utf-8"):
    Path("shop.json").write_text(records if isinstance(records, str) else json.dumps(records), encoding=encoding)
    return "shop.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_import_brings_no_demo_data_and_exports_the_same_records(terminal, shop, encoding):
    assert "5 orders" in terminal.out("shop", "import", saved(json.dumps(shop, ensure_ascii=False), encoding))
    assert terminal.json("shop", "export") == shop


def test_letter_case_numeric_postcodes_and_nulls_give_the_same_shop(terminal, shop):
    text = json.dumps(shop).replace('"pending"', '"Pending ", "cancel_reason": null').replace('"215000"', "215000")
    terminal.out("shop", "import", saved(text))
    assert terminal.json("shop", "export") == shop


def test_a_shop_with_data_is_replaced_only_on_request_and_keeps_its_tickets(terminal, shop, tmp_path):
    terminal.out("shop", "import", saved(shop))
    Desk(str(tmp_path / "new.db")).asks("hand_over_to_person", {"summary": "Call\nme \x1b[2J"}, user="lin_wei")
    shop["orders"]["9528"]["status"] = "cancelled"
    assert "--replace" in terminal.error("shop", "import", saved(shop))
    terminal.out("shop", "import", "shop.json", "--replace")
    assert terminal.json("shop", "export") == shop
    listed = terminal.out("shop", "tickets")
    assert "T1001" in listed and "WAITS FOR A PERSON" in listed and "Call me" in listed and "\x1b" not in listed


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('"price": 34.5', '"price": 34.505', "I201 → price"),
        ('"price": 34.5', '"price": "34,50"', "I201 → price"),
        ('"amount": 34.5', '"amount": -34.5', "9528 → payment_history"),
        ('"status": "pending"', '"status": "lost"', "9528 → status"),
        ('"status": "pending"', '"status": "pending", "gift": true', "9528 → gift"),
        ('"order_id": "9528"', '"order_id": "9999"', "orders → 9528"),
        ('"order_id": "8801", "user_id": "chen_jing"', '"order_id": "8801", "user_id": "nobody"', "orders → 8801"),
        ('"orders": ["8801"]', '"orders": []', "orders → 8801"),
        ('"payment_method_id": "credit_card_6100"', '"payment_method_id": "cash"', "orders → 8801"),
        ('"P400", "item_id": "I402"', '"P400", "item_id": "I999"', "orders → 8801"),
        ('"9529": {', '"9528": {', "9528 appears twice"),
        ('"Backpack"', '"Back\\u0000pack"', "cannot be stored"),
        ('"users"', "users", "line 1"),
    ],
)
def test_a_bad_record_is_named_and_nothing_changes(terminal, shop, old, new, named):
    terminal.out("shop", "import", saved(shop))
    assert old in json.dumps(shop)
    assert named in terminal.error("shop", "import", saved(json.dumps(shop).replace(old, new)), "--replace")
    assert terminal.json("shop", "export") == shop


@pytest.mark.parametrize(
    ("text", "cause"), [("", "not valid JSON"), ("[]", "products"), ("[" * 100_000, "nested")], ids=range(3)
)
def test_a_file_that_is_no_shop_is_refused(terminal, text, cause):
    assert cause in terminal.error("shop", "import", saved(text))
    assert "cannot be read" in terminal.error("shop", "import", "absent.json")


@pytest.mark.parametrize(
    "day", ["25/06/2026", "06/25/2026", "25.6.2026", "2026/6/25", "June 25, 2026", "2026年6月25日"]
)
def test_a_date_that_can_mean_one_day_only_is_read(terminal, shop, day):
    shop["orders"]["9528"]["placed_on"] = day
    terminal.out("shop", "import", saved(shop))
    assert terminal.json("shop", "export")["orders"]["9528"]["placed_on"] == "2026-06-25"


@pytest.mark.parametrize("day", ["05/06/2026", "June 2026"])
def test_an_ambiguous_date_is_named(terminal, shop, day):
    shop["orders"]["9528"]["placed_on"] = day
    error = terminal.error("shop", "import", saved(shop))
    assert "9528 → placed_on" in error and "YYYY-MM-DD" in error
