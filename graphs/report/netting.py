"""The SQL that takes rows with statuses, discounts and refunds to what was paid for goods and kept.

It fills the table `netted`. A row that is no sale has a `skip`, and a refund becomes a negative row of its own, as in a
plain ledger.
"""

from retinue.graphs.report import sql, terms
from retinue.graphs.report.lines import Spelling, parsed, state_in
from retinue.graphs.report.sql import listed, literal
from retinue.graphs.report.tables import Table, sampled

_EXACT = "DECIMAL(38, 18)"
_PLACE_IN_UNIT = """count(*) OVER same_unit AS items, sum(amount) OVER same_unit AS weights,
    row_number() OVER (PARTITION BY unit ORDER BY amount DESC, product, line) = 1 AS is_first"""
DEDUCTIONS = ("unpaid", "cancelled", "discounts", "included_tax")
APART = ("tax", "shipping")
CREATE = f"""CREATE OR REPLACE TABLE netted (
    source INTEGER, "order" VARCHAR, product VARCHAR, customer VARCHAR, region VARCHAR, day DATE,
    quantity DECIMAL(18, 6), price DECIMAL(26, 12), amount {_EXACT}, skip VARCHAR, currency VARCHAR, state VARCHAR,
    status_word VARCHAR, unknown_status VARCHAR, is_added BOOLEAN,
    {", ".join(f"{each} {_EXACT} DEFAULT 0" for each in (*DEDUCTIONS, *APART))}
)"""


def insert(table: Table, spelling: Spelling, source: int) -> str:
    kept = f'{source} AS source, "order", customer, region, day, price, currency, state'
    return f"""INSERT INTO netted BY NAME
        WITH cells AS MATERIALIZED ({parsed([table], spelling)}),
        filled AS MATERIALIZED ({_filled(table)}),
        judged AS ({_judged(table)}),
        orders AS ({_orders(table)}),
        priced AS ({_priced(table)}),
        shared AS MATERIALIZED ({_shared(table)})
        SELECT {kept}, product, quantity, net AS amount, status_word, unknown_status, false AS is_added,
            if(is_sale, NULL, state) AS skip,
            if(state = 'unpaid', greatest(listed, 0), 0) AS unpaid,
            if(state = 'cancelled', greatest(listed, 0), 0) AS cancelled,
            if(is_sale AND listed > 0, listed - net - tax_part, 0) AS discounts,
            if(is_sale, tax_part, 0) AS included_tax,
            if(is_sale AND is_first, order_tax - tax_back, 0) AS tax,
            if(is_sale AND is_first, greatest(shipping_paid - (given_back - goods_back - tax_back), 0), 0) AS shipping
        FROM shared
        UNION ALL BY NAME
        SELECT {kept}, true AS is_added, if(is_whole OR items = 1, product, NULL) AS product,
            if(is_whole, -quantity, 0) AS quantity, -if(is_whole, net, goods_back) AS amount
        FROM (SELECT *, goods_back = goods AS is_whole FROM shared)
        WHERE is_sale AND goods_back > 0 AND if(is_whole, net <> 0, is_first)
        UNION ALL BY NAME
        SELECT {source} AS source, skip, false AS is_added FROM cells WHERE skip IS NOT NULL"""


def _filled(table: Table) -> str:
    """Each row with its order's texts, and with every role, whether the table has it or not."""

    def text(role: str) -> str:
        if role not in table.roles:
            return "NULL::VARCHAR"
        return sql.label(f"""regexp_replace(c{table.roles[role]}, '^="(.*)"$', '\\1')""")

    def filled(role: str, value: str) -> str:
        return f"coalesce({value}, max({value}) OVER same_order)" if role in table.per_order else value

    roles = ("product", "customer", "region", "currency", "paid_at", "cancelled_at", "refund_status", *terms.STATUSES)
    texts = {role: filled(role, text(role)) for role in roles}
    if platform := table.platform:
        texts["currency"] = f"coalesce({texts['currency']}, nullif({literal(platform.currency or '')}, ''))"
        if platform.region_is_address:
            texts["region"] = f"split_part({texts['region']}, ' ', 1)"
    texts["currency"] = f"upper({texts['currency']})"
    money = {role: f"abs({role})" if role in table.roles else "NULL" for role in terms.MONEY}
    return f"""SELECT line, order_key, quantity, price, amount,
            {text("order")} AS "order", {filled("date", "day")} AS day,
            {", ".join(f"{value} AS {role}" for role, value in texts.items())},
            {", ".join(f"{value}::{_EXACT} AS {role}" for role, value in money.items())}
        FROM (
            SELECT *, coalesce({text("order")}, 'row ' || line) AS order_key
            FROM (SELECT *, row_number() OVER () AS line FROM cells WHERE skip IS NULL)
        ) WINDOW same_order AS (PARTITION BY order_key)"""


def _judged(table: Table) -> str:
    """Adds each row's `state`, and the `unit` of rows whose money is worked out together where any is per order."""
    roles = [role for role in terms.STATUSES if role in table.roles]
    # Each word is looked up once, and not on every row.
    states = "".join(
        f" LEFT JOIN (SELECT {role}, {state_in(table, role)} AS {role}_state FROM (SELECT DISTINCT {role} FROM filled))"
        f" USING ({role})"
        for role in roles
    )
    said = f"[{', '.join(f'{role}_state' for role in roles)}]::VARCHAR[]"
    words = f"([{', '.join(roles)}]::VARCHAR[])"
    was_paid = (
        "payment_status_state IN ('paid', 'partly_refunded', 'refunded')" if "payment_status" in roles else "false"
    )
    never_paid = f"paid_at IS NULL AND coalesce(total, 0) = 0 AND {'paid_at' in table.roles}"
    unknown = "".join(f"if({role}_state IS NULL, {role}, NULL), " for role in roles)
    signed = ", ".join(
        f"if(list_contains({said}, 'credit'), -abs({each}), {each}) AS {each}" for each in ("quantity", "amount")
    )
    # An order with a negative row books its own reversal, which its status must not take off a second time.
    return f"""WITH marked AS NOT MATERIALIZED (
            SELECT * REPLACE ({signed}), {said} AS said,
                cancelled_at IS NOT NULL OR list_has_any(said, ['cancelled', 'refunded']) AS is_undone
            FROM filled {states}
        ), with_reversals AS (SELECT order_key FROM marked WHERE amount < 0 AND is_undone)
        SELECT *, {words}[list_position(said, state)] AS status_word,
            order_key || state AS unit
        FROM (
            SELECT *, coalesce({unknown}NULL::VARCHAR) AS unknown_status, CASE
                WHEN is_undone AND (amount < 0 OR order_key IN (
                    SELECT order_key FROM marked WHERE order_key IN (FROM with_reversals)
                    GROUP BY order_key HAVING sum(amount) <= 0
                )) THEN 'paid'
                WHEN cancelled_at IS NOT NULL OR 'cancelled' IN said THEN 'cancelled'
                WHEN list_contains(said, 'unpaid') AND NOT coalesce({was_paid}, false) THEN 'unpaid'
                WHEN 'refunded' IN said THEN 'refunded'
                WHEN 'partly_refunded' IN said THEN 'partly_refunded'
                WHEN {never_paid} THEN 'unpaid'
                ELSE 'paid' END AS state
            FROM marked
        )"""


def _orders(table: Table) -> str:
    """Adds the money of each row's unit."""

    def of_unit(role: str, value: str = "") -> str:
        if not table.per_order or role not in (*table.roles, "amount"):
            return value or role
        return f"{'max' if role in table.per_order else 'sum'}({value or role}) OVER same_unit"

    done = literal(table.platform.refund_done if table.platform else "")
    # A spreadsheet stores 10% as 0.1.
    scale = "0.01"
    if "discount_percent" in table.roles and not any("%" in cell for cell in sampled(table, "discount_percent")):
        scale = "if((SELECT max(discount_percent) FROM filled) < 1, 1, 0.01)"
    percent_off = f"(abs(amount)::DECIMAL(24, 6) * discount_percent::DECIMAL(9, 4) * {scale})::{_EXACT}"
    return f"""SELECT *, {of_unit("amount")} AS gross, {of_unit("list_total")} AS order_list,
            {of_unit("subtotal")} AS order_subtotal, {of_unit("total")} AS stated_total,
            coalesce({of_unit("discount")}, 0)
                + coalesce({of_unit("discount_percent", "percent_off")}, 0) AS order_discount,
            coalesce({of_unit("refund", f"if(refund_status <> {done}, 0, refund)")}, 0) AS order_refund,
            coalesce({of_unit("tax")}, 0) AS goods_tax,
            goods_tax + coalesce({of_unit("shipping_tax")}, 0) AS order_tax,
            coalesce({of_unit("shipping")}, 0) - coalesce({of_unit("shipping_discount")}, 0) AS order_shipping,
            {_PLACE_IN_UNIT if table.per_order else "1 AS items, true AS is_first"}
        FROM (SELECT *, {percent_off} AS percent_off FROM judged)
        WINDOW same_unit AS (PARTITION BY unit)"""


def _priced(table: Table) -> str:
    """Adds what the unit's `goods` were paid with, and how a refund divides between goods and tax."""
    platform = table.platform
    total = "stated_total"
    if platform and platform.total_may_be_after_refunds:
        total += " + if(stated_total + order_refund <= gross + order_shipping + 0.01, order_refund, 0)"
    markets = listed(platform.tax_included_in if platform else ()) or "NULL"
    return f"""SELECT *, state NOT IN ('unpaid', 'cancelled') AS is_sale, {total} AS charged,
        -- A code for free shipping leaves the shipping's price in its column, and takes it off the total.
        if(order_discount >= order_shipping AND order_subtotal IN (charged, charged - order_tax), 0, order_shipping)
            AS shipping_billed,
        CASE WHEN charged - shipping_billed = order_subtotal THEN least(order_tax, order_subtotal)
            WHEN currency IN ({markets}) THEN goods_tax ELSE 0 END AS tax_inside,
        CASE WHEN gross < 0 THEN gross + order_discount
            WHEN charged IS NULL THEN coalesce(order_subtotal, gross - order_discount) - tax_inside
            -- Some exports take refunded items out of the quantities.
            ELSE greatest(0, least(
                charged - order_tax - shipping_billed, coalesce(order_subtotal, order_list, gross + order_refund)
            )) END AS goods,
        if(gross < 0, gross, greatest(coalesce(order_list, gross), goods + tax_inside)) AS goods_listed,
        coalesce(charged - order_tax - goods, shipping_billed - if(tax_inside > 0, order_tax - goods_tax, 0))
            AS shipping_paid,
        CASE WHEN goods < 0 THEN 0 WHEN state = 'refunded' AND order_refund = 0 THEN goods + order_tax + shipping_paid
            ELSE order_refund END AS given_back,
        -- A refund is for goods with their tax first, and for shipping last.
        if(given_back >= goods + order_tax, order_tax,
            round(given_back * (order_tax / (goods + order_tax)), 2)::DECIMAL(28, 2)) AS tax_back,
        if(goods = 0 AND charged IS NULL AND NOT order_shipping > 0, given_back,
            least(given_back - tax_back, greatest(goods, 0))) AS goods_back
    FROM orders"""


def _shared(table: Table) -> str:
    """Each whole divided between the unit's rows by their amounts. The first row takes what rounding leaves."""
    wholes = {"listed": "goods_listed", "net": "goods", "tax_part": "tax_inside"}
    if not table.per_order:
        return f"SELECT *, {', '.join(f'{whole} AS {part}' for part, whole in wholes.items())} FROM priced"
    parts = ", ".join(
        f"if(is_first, 0, round({whole} * if(weights = 0, 1 / items, amount / weights), 2)::DECIMAL(28, 2)) "
        f"AS {part}_of"
        for part, whole in wholes.items()
    )
    rests = ", ".join(
        f"if(is_first, {whole} - sum({part}_of) OVER (PARTITION BY unit), {part}_of) AS {part}"
        for part, whole in wholes.items()
    )
    return f"SELECT *, {rests} FROM (SELECT *, {parts} FROM priced)"
