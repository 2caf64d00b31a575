"""Orders, items and addresses as customers put them."""

import json

import pytest

from retinue.graphs.support.records import ShopData


@pytest.mark.parametrize("typed", ["#W2378156", "w2378156", "＃Ｗ２３７８１５６", " 2378156 ", 2378156])
def test_an_id_is_accepted_as_people_type_it(desk, typed):
    shop = json.loads(json.dumps(desk.export()).replace('"9527"', '"#W2378156"'))
    desk.shop.fill(ShopData.model_validate(shop), replace=True)
    assert "Order #W2378156" in desk.asks("track_order", {"order_id": typed}, user="demo")


@pytest.mark.parametrize(
    ("query", "order"),
    [
        ("我那个黑色的东西还没到", "9529"),
        ("that black thing I ordered", "9529"),
        ("where are my trainers", "9527"),
        ("我的水壶呢", "9526"),
        ("the black kettle", "9526"),
    ],
)
def test_a_description_finds_the_order_in_either_language(desk, query, order):
    told = desk.asks("track_order", {"query": query})
    assert [each for each in ("9526", "9527", "9528", "9529") if f" {each}" in told] == [order]


def test_english_words_find_an_order_in_a_chinese_catalogue(desk):
    shop = desk.export()
    shop["orders"]["9529"]["items"][0] |= {"name": "蓝牙耳机", "options": {"颜色": "黑色"}}
    desk.shop.fill(ShopData.model_validate(shop), replace=True)
    for query in ("that black thing", "my headphones", "蓝牙耳机到了吗"):
        assert desk.asks("track_order", {"query": query}, user="demo").count("952") == 1


def test_several_matches_are_listed_with_a_question(desk):
    shop = desk.export()
    shop["orders"]["9527"]["items"][0]["options"]["color"] = "black"
    desk.shop.fill(ShopData.model_validate(shop), replace=True)
    told = desk.asks("track_order", {"query": "the black thing"}, user="demo")
    assert told.startswith("Which order") and "9527" in told and "9529" in told and "9528" not in told


def test_an_open_order_comes_first_and_a_delivered_one_that_fits_as_well_is_offered(desk):
    shop = desk.export()
    shop["orders"]["9526"]["items"][0]["options"]["color"] = "black"
    desk.shop.fill(ShopData.model_validate(shop), replace=True)
    tracked, offered = desk.asks("track_order", {"query": "the black thing"}, user="demo").split("Or do you mean")
    assert "9529" in tracked and "9526" not in tracked and "9526" in offered


def test_with_no_number_the_open_orders_are_listed(desk):
    told = desk.asks("track_order", {"query": "Where is my order?"})
    assert [order in told for order in ("9526", "9527", "9528", "9529")] == [False, True, True, True]


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        (
            {"query": "swap my silver kettle for a white one", "state": "delivered"},
            {"order_id": "9526", "new_item_ids": ["I302"]},
        ),
        ({"query": "鞋子换成43码"}, {"order_id": "9527", "item_ids": ["I101"], "new_item_ids": ["I102"]}),
        (
            {"query": "move it from my card to the gift card", "state": "pending"},
            {"payment_method_id": "gift_card_2150"},
        ),
        ({"query": "send it to 100 Green Street, 80279", "state": "pending"}, {"order_id": "9528"}),
        ({"query": "cancel the backpack", "state": "pending"}, {"order_id": "9529"}),
    ],
)
def test_a_look_up_gives_the_ids_that_the_words_describe(desk, arguments, found):
    assert json.loads(desk.asks("find_order", arguments)).items() >= found.items()


@pytest.mark.parametrize(
    ("typed", "parts"),
    [
        ("42 Elm Street, Apt 5, Austin, TX 78701", ["42 Elm Street", "Apt 5", "Austin", "TX", "78701", "USA"]),
        ("ship order 9528 to 9 King Road Boston MA 02110 please", ["9 King Road", "", "Boston", "MA", "02110", "USA"]),
        ("Flat 2, 7 Rose Lane, Leeds, ls1 4ab, England", ["7 Rose Lane", "Flat 2", "Leeds", "", "LS1 4AB", "UK"]),
        (
            "改成江苏省南京市玄武区中山路18号，邮编210018",
            ["玄武区中山路18号", "", "南京市", "江苏省", "210018", "China"],
        ),
        ("上海市浦东新区世纪大道100号", ["浦东新区世纪大道100号", "", "上海市", "上海市", "", "China"]),
        ("change my address, order #W2378156", [""] * 6),
        ("订单9528的地址写错了", [""] * 6),
    ],
)
def test_an_address_is_split_into_the_shops_fields(desk, typed, parts):
    fields = json.loads(desk.asks("read_address", {"query": typed}))
    assert [fields.get(name, "") for name in ("address1", "address2", "city", "state", "zip", "country")] == parts


def test_the_profile_and_a_products_variants_can_be_read(desk):
    assert "gift card, balance $50.00" in desk.asks("lookup_profile")
    assert "- grey, size 42: $94.90" in desk.asks("lookup_product", {"query": "running shoes"})
    variants = json.loads(desk.asks("get_variants", {"product_id": "P200"}))["variants"]
    assert [(each["item_id"], each["price"]) for each in variants] == [("I201", 34.5), ("I202", 36)]


def test_an_orders_address_is_given_when_it_is_asked_for(desk):
    assert "Willow Lane" not in desk.asks("lookup_order", {"order_id": "9528"})
    assert "Willow Lane" in desk.asks("lookup_order", {"order_id": "9528", "query": "which address is it going to"})
