"""Read a shop from JSON, and name the record at fault."""

import json
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from retinue.graphs.support.records import ShopData
from retinue.nodes.spec.errors import InputError, one_line
from retinue.nodes.text.plain_json import encodable

MAX_BYTES = 200_000_000


def read_shop(path: Path) -> ShopData:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES // 1_000_000} MB")
        data = ShopData.model_validate(json.loads(path.read_bytes(), parse_float=Decimal, object_pairs_hook=_object))
        if fault := next(_broken_references(data), None):
            raise ValueError(fault)
        return data
    except OSError as error:
        cause = f"it cannot be read ({error.strerror})"
    except UnicodeDecodeError:
        cause = "it is not UTF-8 or UTF-16 text"
    except json.JSONDecodeError as error:
        cause = f"it is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})"
    except ValidationError as error:
        first = error.errors()[0]
        where = " → ".join(map(str, first["loc"])) or "the file should be an object with products, users and orders"
        found = "" if isinstance(first["input"], dict | list) else f" (found {one_line(first['input'], 40)})"
        cause = f"{where}: {first['msg']}{found}"
    except RecursionError:
        cause = "it is nested too deeply to be a shop"
    except (ValueError, OverflowError) as error:
        cause = str(error)
    raise InputError(f"Nothing was imported from {path}: {cause}. Correct the file and import it again.")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would let the second of two records with one id replace the first without a word."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError(f"{Counter(name for name, _ in pairs).most_common(1)[0][0]} appears twice in one object")
    for name, value in pairs:
        if isinstance(value, str) and ("\0" in value or encodable(value) != value):
            raise ValueError(f"the {name} {one_line(ascii(value), 60)} holds a character that cannot be stored")
    return fields


def _broken_references(data: ShopData) -> Iterator[str]:
    keyed = [(f"products → {key}", key, each.product_id) for key, each in data.products.items()]
    keyed += [(f"users → {key}", key, each.user_id) for key, each in data.users.items()]
    keyed += [(f"orders → {key}", key, each.order_id) for key, each in data.orders.items()]
    for product_id, product in data.products.items():
        keyed += [(f"products → {product_id} → {key}", key, each.item_id) for key, each in product.variants.items()]
    for user_id, user in data.users.items():
        keyed += [(f"users → {user_id} → {key}", key, each.id) for key, each in user.payment_methods.items()]
    yield from (f"{where} has the id {own} inside" for where, key, own in keyed if key != own)

    listed = Counter((user.user_id, order_id) for user in data.users.values() for order_id in user.orders)
    for key, order in data.orders.items():
        if (owner := data.users.get(order.user_id)) is None:
            yield f"orders → {key} belongs to {order.user_id}, who is not among the users"
            continue
        if listed[order.user_id, key] != 1:
            yield f"orders → {key} should be listed once in the orders of users → {order.user_id}"
        for item in order.items:
            if item.product_id not in data.products or item.item_id not in data.products[item.product_id].variants:
                yield f"orders → {key} has the item {item.item_id}, which is no variant of a product {item.product_id}"
        for payment in order.payment_history:
            if payment.payment_method_id not in ("", *owner.payment_methods):
                yield f"orders → {key} was paid with {payment.payment_method_id}, which {order.user_id} does not have"
    for user_id, order_id in listed:
        if order_id not in data.orders or data.orders[order_id].user_id != user_id:
            yield f"users → {user_id} lists the order {order_id}, which is not among the orders or is someone else's"
    for user in data.users.values():
        for method in user.payment_methods.values():
            if (method.source == "gift_card") != (method.balance is not None):
                yield f"users → {user.user_id} → {method.id}: a gift card has a balance, and nothing else has"
