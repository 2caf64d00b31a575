"""A small invented shop, with dates counted from the day on which it is made."""

from datetime import date, timedelta
from typing import Any

from retinue.graphs.support.records import ShopData

DEMO_CUSTOMER = "demo"

_CHINESE = {
    "Swift Post": "迅达快递",
    "Shenzhen warehouse": "深圳仓库",
    "Hangzhou sorting centre": "杭州转运中心",
    "Wuhan sorting centre": "武汉转运中心",
    "Suzhou": "苏州",
    "Chengdu": "成都",
}

# Product id, name, then each variant's item id, options and price.
_CATALOGUE: list[tuple[str, str, list[tuple[str, dict[str, str], str]]]] = [
    (
        "P100",
        "Running Shoes",
        [
            ("I101", {"color": "blue", "size": "42"}, "89.90"),
            ("I102", {"color": "blue", "size": "43"}, "89.90"),
            ("I103", {"color": "grey", "size": "42"}, "94.90"),
        ],
    ),
    ("P200", "Desk Lamp", [("I201", {"color": "white"}, "34.50"), ("I202", {"color": "green"}, "36.00")]),
    ("P300", "Electric Kettle", [("I301", {"color": "silver"}, "42.00"), ("I302", {"color": "white"}, "39.00")]),
    ("P400", "Backpack", [("I401", {"color": "black"}, "59.00"), ("I402", {"color": "green"}, "55.00")]),
]

# Order id, customer, item id, status, days since it was placed, where it was last scanned, days until it is due.
_ORDERS = [
    ("9526", DEMO_CUSTOMER, "I301", "delivered", 12, "Suzhou", -8),
    ("9527", DEMO_CUSTOMER, "I101", "shipped", 3, "Hangzhou sorting centre", 2),
    ("9528", DEMO_CUSTOMER, "I201", "pending", 1, "", 0),
    ("9529", DEMO_CUSTOMER, "I401", "shipped", 2, "Wuhan sorting centre", 3),
    ("8801", "chen_jing", "I402", "delivered", 20, "Chengdu", -16),
]


def demo_shop(today: date) -> ShopData:
    products = {
        product_id: {
            "name": name,
            "product_id": product_id,
            "variants": {
                item_id: {"item_id": item_id, "options": options, "available": True, "price": price}
                for item_id, options, price in variants
            },
        }
        for product_id, name, variants in _CATALOGUE
    }
    users = {
        DEMO_CUSTOMER: _customer(DEMO_CUSTOMER, "Lin", "Wei", "18 Willow Lane", "Suzhou", "Jiangsu", "215000"),
        "chen_jing": _customer("chen_jing", "Jing", "Chen", "7 Bamboo Road", "Chengdu", "Sichuan", "610000"),
    }
    orders = {row[0]: _order(today, users[row[1]], *row) for row in _ORDERS}
    return ShopData.model_validate({"products": products, "users": users, "orders": orders})


def _customer(user_id: str, first: str, last: str, street: str, city: str, state: str, code: str) -> dict[str, Any]:
    card, gift_card = f"credit_card_{code[:4]}", f"gift_card_{code[:4]}"
    return {
        "user_id": user_id,
        "name": {"first_name": first, "last_name": last},
        "address": {"address1": street, "address2": "", "city": city, "country": "China", "state": state, "zip": code},
        "email": f"{first}.{last}@example.com".lower(),
        "payment_methods": {
            card: {"source": "credit_card", "id": card, "brand": "visa", "last_four": "4242"},
            gift_card: {"source": "gift_card", "id": gift_card, "balance": "50.00"},
        },
        "orders": [order[0] for order in _ORDERS if order[1] == user_id],
    }


def _order(
    today: date, customer: dict[str, Any], order_id: str, user_id: str, item_id: str, status: str, *journey: Any
) -> dict[str, Any]:
    age, place, due_in = journey
    item = next(
        {"name": name, "product_id": product_id, "item_id": item_id, "price": price, "options": options}
        for product_id, name, variants in _CATALOGUE
        for variant_id, options, price in variants
        if variant_id == item_id
    )
    placed_on, due_on = today - timedelta(age), today + timedelta(due_in)
    last_scan = {"day": due_on, "status": "delivered"} if due_in < 0 else {"day": today, "status": "in transit"}
    fulfillment = {
        "tracking_id": [f"SP{int(order_id) * 7_340_021}"],
        "item_ids": [item_id],
        "carrier": "Swift Post",
        "expected_on": due_on,
        "events": [
            {"day": placed_on + timedelta(1), "status": "picked up", "place": "Shenzhen warehouse"},
            last_scan | {"place": place},
        ],
        "translations": _translations("Swift Post", "Shenzhen warehouse", place),
    }
    card = next(iter(customer["payment_methods"]))
    return {
        "order_id": order_id,
        "user_id": user_id,
        "address": customer["address"],
        "items": [item],
        "status": status,
        "fulfillments": [fulfillment] if place else [],
        "payment_history": [{"transaction_type": "payment", "amount": item["price"], "payment_method_id": card}],
        "placed_on": placed_on,
    }


def _translations(*words: str) -> dict[str, dict[str, str]]:
    return {"zh": {word: _CHINESE[word] for word in words if word in _CHINESE}}
