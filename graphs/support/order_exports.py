"""Read a shop's orders from Shopify's or WooCommerce's export. What the file does not say is left empty."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from itertools import islice
from pathlib import Path

from pydantic import ValidationError

from retinue.graphs import decoding
from retinue.graphs.platforms.platform import Platform, platform_of
from retinue.graphs.platforms.statuses import plain, state_of
from retinue.graphs.support.records import (
    Address,
    Customer,
    Item,
    Name,
    Order,
    Payment,
    Product,
    ShopData,
    Status,
    Variant,
)
from retinue.graphs.support.shop_file import MAX_BYTES
from retinue.nodes.spec.errors import InputError, one_line

HEADER_WITHIN = 50
MOST_PIECES = 10_000
_CENT = Decimal("0.01")
_AMOUNT = re.compile(r"-?[$€£¥]? ?(\d{1,12}|\d{1,3}(?:[, .]\d{3})+(?=[.,]\d\d\b))(?:[.,](\d\d?|\d{4,}))? ?[$€£¥]?")
_WAS_PAID = ("paid", "partly_refunded", "refunded")
_GIVEN_UP = ("failed", "expired", "draft", "checkout draft")
_PROGRESS: dict[str, Status] = {
    **dict.fromkeys(("", "unfulfilled", "processing", "pending", "pending payment", "on hold", "scheduled"), "pending"),
    **dict.fromkeys(("fulfilled", "partial", "partially fulfilled", "completed", "shipped"), "shipped"),
    "delivered": "delivered",
    "restocked": "cancelled",
}


@dataclass(frozen=True)
class _Row:
    number: int
    cells: dict[str, str]
    """By role. A role that the file has no column for is absent."""

    def __getitem__(self, role: str) -> str:
        return self.cells.get(role, "")

    def amount(self, role: str) -> Decimal:
        """Without its sign, since some exports write refunds as negative. A blank cell is nothing."""
        if not (found := _AMOUNT.fullmatch(self[role] or "0")):
            raise ValueError(f"the {role} {one_line(self[role], 40)!r} is not written like 1234.50")
        return Decimal(re.sub(r"\D", "", found[1]) + f".{found[2] or 0}").quantize(_CENT, ROUND_HALF_UP)


def is_order_export(path: Path) -> bool:
    """Whether it has a selling platform's header. `read_order_export` says so if the desk cannot use that platform."""
    try:
        with path.open("rb") as file:
            head = file.read(decoding.BYTES_EXAMINED)
        return _layout(head.decode(decoding.encoding_of(head), "replace")) is not None
    except (OSError, UnicodeError):
        return False


def read_order_export(path: Path) -> ShopData:
    """A customer's id is their email address. Only an order that the file shows as paid has a payment to refund."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES // 1_000_000} MB")
        return _shop(decoding.decode(path.read_bytes()))
    except OSError as error:
        cause = f"it cannot be read ({error.strerror})"
    except UnicodeError:
        cause = "it is not text in UTF-8, UTF-16, GBK or Windows-1252"
    except ValueError as error:
        cause = str(error)
    raise InputError(f"Nothing was imported from {path}: {cause}. Correct the file and import it again.")


def _layout(text: str) -> tuple[Platform, str, int] | None:
    """The platform, the delimiter, and how many lines stand above the header."""
    for above, line in enumerate(islice(io.StringIO(text, newline=""), HEADER_WITHIN)):
        for delimiter in ",;\t|":
            if platform := platform_of(next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter), [])):
                return platform, delimiter, above
    return None


def _rows(text: str, platform: Platform, delimiter: str, above: int) -> Iterator[_Row]:
    reader = csv.reader(islice(io.StringIO(text, newline=""), above, None), delimiter=delimiter, strict=True)
    try:
        header = next(reader)
        positions = platform.positions_in(header)
        for needed in (["total"], ["product"], ["email"], ["payment_status", "status"]):
            if not positions.keys() & set(needed):
                name = next(platform.columns[role][0] for role in needed if role in platform.columns)
                raise ValueError(f'it has no column "{name}"')
        for cells in (each for each in reader if "".join(each).strip() and each != header):
            if "".join(cells[len(header) :]).strip() or any("\0" in cell for cell in cells):
                raise csv.Error("it has more cells than the header, or a character that cannot be stored")
            cells += [""] * (len(header) - len(cells))
            yield _Row(above + reader.line_num, {role: " ".join(cells[at].split()) for role, at in positions.items()})
    except csv.Error as error:
        raise ValueError(f"row {above + reader.line_num} is not valid CSV ({error})") from None


def _shop(text: str) -> ShopData:
    if not (layout := _layout(text)) or "email" not in layout[0].columns:
        raise ValueError("it is not Shopify's export of orders, or WooCommerce's Advanced Order Export")
    by_order: dict[str, list[_Row]] = {}
    for row in _rows(text, *layout):
        by_order.setdefault(row["order"], []).append(row)
    if not by_order:
        raise ValueError("it has a header and no orders")
    found = [_read_order(rows, layout[0]) for rows in by_order.values()]
    shop = ShopData(products={}, users={}, orders={})
    # Oldest first, so that the latest name, address and price are the ones that stay.
    for order, own in sorted(found, key=lambda each: (str(each[0].placed_on or ""), each[0].order_id)):
        shop.orders[order.order_id] = order
        _add_customer(shop, order, own)
        for item in order.items:
            product = Product(name=item.name, product_id=item.product_id, variants={})
            variant = Variant(item_id=item.item_id, options={}, available=True, price=item.price)
            shop.products.setdefault(item.product_id, product).variants[item.item_id] = variant
    return shop


def _read_order(rows: list[_Row], platform: Platform) -> tuple[Order, _Row]:
    """With the order's own cells, each from the first row that has it."""
    own = _Row(rows[0].number, {role: next((row[role] for row in rows if row[role]), "") for role in rows[0].cells})
    try:
        for role in ("order", "total"):
            if not own[role]:
                raise ValueError(f'"{platform.columns[role][0]}" is empty')
        if any(row[role] not in ("", own[role]) for row in rows for role in ("email", "total")):
            raise ValueError("its rows have different email addresses or totals")
        state = state_of(own["payment_status"] or own["status"], platform)
        payments = _payments(own, state)
        order = Order(
            order_id=own["order"],
            user_id=own["email"].lower() or f"guest-{own['order'].lstrip('#')}",
            address=_address(own),
            items=_items(rows),
            status=_status(own, state),
            fulfillments=[],
            payment_history=payments,
            placed_on=own["date"] or None,
            currency=own["currency"] or None,
            shipping=_shipping(own),
            tax=own.amount("tax"),
        )
        return order, own
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{first['loc'][0]} {one_line(first['input'], 40)}: {first['msg']}"
    except (ValueError, OverflowError) as error:
        cause = str(error)
    raise ValueError(f"order {one_line(own['order'], 40)} at row {own.number}: {cause}")


def _payments(own: _Row, state: str | None) -> list[Payment]:
    total, refunded = own.amount("total"), own.amount("refund")
    if state not in _WAS_PAID or own["total"].startswith("-"):
        return []
    if state == "partly_refunded" and not refunded:
        raise ValueError("it is partly refunded, and the file does not say by how much")
    payments = [Payment(transaction_type="payment", amount=total, payment_method_id="")]
    if refunded := total if state == "refunded" else min(refunded, total):
        payments.append(Payment(transaction_type="refund", amount=refunded, payment_method_id=""))
    return payments


def _status(own: _Row, state: str | None) -> Status:
    """An export does not tell of delivery. Where it does not tell of shipping either, an order is `processed`."""
    word, progress = (
        plain(text).removeprefix("wc ") for text in (own["payment_status"] or own["status"], own["fulfilment"])
    )
    status = _PROGRESS.get(progress, "processed") if "fulfilment" in own.cells else "processed"
    if own["cancelled_at"] or state == "cancelled" or word in _GIVEN_UP:
        return "cancelled"
    if state == "refunded":
        return "cancelled" if status in ("pending", "cancelled") else "refund requested"
    return "pending" if state == "unpaid" and status == "processed" else status


def _shipping(own: _Row) -> Decimal:
    """A code for free shipping leaves the shipping's price in its column, and takes it off the total."""
    total, shipping = own.amount("total"), own.amount("shipping")
    is_waived = own["subtotal"] and own.amount("subtotal") in (total, total - own.amount("tax"))
    return Decimal(0) if is_waived and own.amount("discount") >= shipping else shipping


def _items(rows: list[_Row]) -> list[Item]:
    items: list[Item] = []
    for row in (row for row in rows if row["product"] or row["quantity"]):
        pieces = row.amount("quantity")
        if not (row["quantity"] and row["price"] and row["product"]):
            raise ValueError(f"the item at row {row.number} lacks a name, a quantity or a price")
        if pieces % 1 or len(items) + pieces > MOST_PIECES:
            raise ValueError(f"its quantities must be whole numbers that add up to at most {MOST_PIECES:,}")
        name = row["product"]
        is_own_sku = row["sku"] and all(other["sku"] != row["sku"] or other["product"] == name for other in rows)
        item_id = row["sku"] if is_own_sku else name
        item = Item(name=name, product_id=name, item_id=item_id, price=row.amount("price"), options={})
        items += [item.model_copy() for _ in range(0 if row["quantity"].startswith("-") else int(pieces))]
    return items


def _address(own: _Row) -> Address | None:
    # Shopify puts an apostrophe before a postcode, so that a spreadsheet keeps its zeros.
    parts = {part: own[part].removeprefix("'") if part == "zip" else own[part] for part in Address.model_fields}
    return Address(**parts) if own["address1"] else None


def _add_customer(shop: ShopData, order: Order, own: _Row) -> None:
    first, _, last = (own["billing_name"] or own["shipping_name"]).rpartition(" ")
    name = Name(first_name=own["first_name"] or first, last_name=own["last_name"] or last)
    new = Customer(user_id=order.user_id, name=name, address=None, email=own["email"], payment_methods={}, orders=[])
    customer = shop.users.setdefault(order.user_id, new)
    customer.name = name if name.first_name or name.last_name else customer.name
    customer.address = order.address or customer.address
    customer.orders.append(order.order_id)
