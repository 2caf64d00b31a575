"""Find the columns that change what a row is worth: statuses, discounts, refunds and the currency.

A platform's table names them. In any other file, one whose meaning is plain is used, and the rest get a warning.
"""

import re
from collections.abc import Iterator

from retinue.graphs.platforms import statuses
from retinue.graphs.report import columns, problems
from retinue.graphs.report.problems import Note
from retinue.graphs.report.reading import Reading
from retinue.graphs.report.tables import Table, sampled
from retinue.nodes.text.phrases import Phrase

STATUSES = ("payment_status", "status", "item_status", "captured", "dispute_status")
MONEY = (
    *("list_total", "subtotal", "total", "discount", "discount_percent", "refund"),
    *("tax", "shipping", "shipping_tax", "shipping_discount"),
)
ALL = (*STATUSES, *MONEY, "currency", "paid_at", "cancelled_at", "refund_status")

_NAMES = {
    "payment_status": "(payment|financial|pay|paid)(status|state)|(支付|付款)状态",
    "status": "(order|sales?|transaction|invoice)?status|orderstate|(订单|交易)?状态",
    "item_status": "(item|line)status",
    "cancelled_at": "cancell?(ed|ation)?(at|on|date)|取消(时间|日期)",
    "currency": "(order|payment|transaction)?(currency(code)?|ccy)|币种|货币|币别",
    "refund": "(order|total)?(refund(s|ed)?(amount|total|value)?|amountrefunded)|已?退款(金额|额)?",
    "discount": "(line|item|order|total)?(discounts?(amount|value|total)|totaldiscounts?)|(折扣|优惠)金额",
}
_PERCENT = re.compile(r"discount.*(%|percent|pct)", re.IGNORECASE)
_ALREADY_NET = re.compile("net|final|paid|after|成交|实[付收际]|折后|净")
# For each kind: the names that look like it, the roles that cover it, and the warning.
_SUSPECTS = (
    (
        "refund|return(?!ing)|chargeback|credited|erstatt|rembours|reembols|退[款货]|售后",
        {"refund"},
        problems.UNUSED_REFUND,
    ),
    (
        r"discount|^disc(amt|amount|pct)?$|coupon|promo|voucher|rebate|markdown|rabatt|remise|descuento|折|优惠|立减|满减",
        {"discount", "discount_percent", "subtotal", "total"},
        problems.UNUSED_DISCOUNT,
    ),
    ("currenc|^(ccy|curr?)(code)?$|währung|devise|moneda|币", {"currency"}, problems.UNUSED_CURRENCY),
    (
        "^(paid(at|on|date)|datepaid|paymentdate)$|(付款|支付)(时间|日期)",
        {"paid_at", *STATUSES},
        problems.UNUSED_PAID_AT,
    ),
    (
        "status|statut|estado|cancel|void|outcome|^(is)?(paid|failed|captured)$|状态|取消|作废|是否.*(付|成功)",
        {"paid_at", *STATUSES},
        problems.UNUSED_STATUS,
    ),
)
_DETAIL = re.compile("(code|reason|name|id|date|time|at|原因|时间|日期|码)$")


def add_terms(table: Table, reading: Reading) -> list[Note]:
    """Adds their roles to the table. Returns a warning for each likely column that is not used."""
    header = columns.without(table.header, reading.ignore)
    chosen = {role: at[0] for role, at in columns.chosen_in(header, reading.columns).items() if role in ALL}
    found = table.platform.positions_in(header) if table.platform else _by_name(table, header)
    table.roles |= {role: at for role, at in found.items() if role in ALL and at not in chosen.values()} | chosen
    stated = {columns.PER_ORDER[role] for role in reading.columns if role in columns.PER_ORDER}
    table.per_order = {*stated, *(table.platform.per_order if table.platform else ())} & table.roles.keys()
    table.statuses = statuses.patterns(table.platform, reading.statuses)
    return list(_unused(table, header))


def has_terms(table: Table) -> bool:
    return bool(table.platform or table.per_order or table.roles.keys() & set(ALL))


def _by_name(table: Table, header: list[str]) -> dict[str, int]:
    free = {at: columns.plain(cell) for at, cell in enumerate(header) if at not in table.roles.values()}
    found: dict[str, int] = {}
    for at, name in free.items():
        cells = [cell.strip() for cell in sampled(table, at)]
        role = next((role for role, pattern in _NAMES.items() if re.fullmatch(pattern, name)), None)
        if _PERCENT.search(header[at]) or (name == "discount" and any(cell.endswith("%") for cell in cells)):
            role = "discount_percent"
        is_flag = set(cells) <= {"0", "1"} or any(re.fullmatch(r"[^\W\d]+", cell) for cell in cells)
        if role and not (role == "refund" and is_flag and not re.search("amount|额", name)):
            found.setdefault(role, at)
    basis = columns.plain(header[table.roles.get("price", table.roles.get("amount", 0))])
    # A row's amount is often stated after its discount, and nothing shows whether this one is.
    if "price" not in table.roles or _ALREADY_NET.search(basis):
        found = {role: at for role, at in found.items() if not role.startswith("discount")}
    if "discount" in found:
        found.pop("discount_percent", None)
    if re.search("net|净", basis):
        found.pop("refund", None)
    return found


def _unused(table: Table, header: list[str]) -> Iterator[Note]:
    covered = table.roles.keys() | ({"currency"} if table.platform and table.platform.currency else set())
    for at, cell in enumerate(header):
        if at in table.roles.values() or not cell.strip():
            continue
        name = columns.plain(cell)
        kind = next((each for each in _SUSPECTS if re.search(each[0], name)), None) or _by_cells(table, at)
        if kind and not (covered & kind[1] and (table.platform or _DETAIL.search(name))):
            yield Note(kind[2], file=table.name, column=cell.strip()[:80])


def _by_cells(table: Table, at: int) -> tuple[str, set[str], Phrase] | None:
    """For a column with a name such as "Type", or in another language."""
    cells = {cell.strip().lower() for cell in sampled(table, at)}
    if (
        len(cells) > 1
        and all(re.fullmatch("[a-z]{3}", cell) for cell in cells)
        and cells & {"usd", "eur", "gbp", "cny"}
    ):
        return "", {"currency"}, problems.UNUSED_CURRENCY
    words = {cell for cell in cells if not cell[0].isdigit()}
    if words & {"refund", "return", "credit note", "退款", "退货"} or any(
        statuses.state_of(word, None) not in (None, "paid") for word in words
    ):
        return "", set(STATUSES), problems.UNUSED_STATUS
    return None
