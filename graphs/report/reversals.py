"""Find the orders that were reversed in full: the same customer got the same amount back for as many units."""

from retinue.graphs.report.sql import Connection

TIMES_MEDIAN = 5
FEWEST_FOR_A_PATTERN = 3
MOST_LARGE = 4

# A pair is a `one_off` if it is one of very few, or far larger than both most orders and most other pairs. Many like
# pairs are returns, and worth advice.
_CREATE = f"""CREATE TABLE reversals AS
    WITH orders AS NOT MATERIALIZED (
        SELECT "order", sign, day, customer, abs(revenue) AS amount, abs(units) AS units FROM sums
        WHERE skip IS NULL AND NOT by_product AND sign <> 0 AND "order" IS NOT NULL
    ), backs AS MATERIALIZED (SELECT * FROM orders WHERE sign < 0), candidates AS (
        SELECT * FROM backs UNION ALL
        SELECT sale.* FROM orders sale SEMI JOIN backs back
            ON sale.amount = back.amount AND sale.customer IS NOT DISTINCT FROM back.customer WHERE sale.sign > 0
    ), keyed AS (
        SELECT *, if(count(DISTINCT sign) OVER (PARTITION BY "order") = 2, "order", '') AS own FROM candidates
    ), numbered AS MATERIALIZED (
        SELECT *, row_number() OVER (PARTITION BY sign, own, customer, amount, units ORDER BY day, "order") AS turn
        FROM keyed
    ), pairs AS MATERIALIZED (
        SELECT sale."order" AS sale, back."order" AS back, sale.amount FROM numbered sale JOIN numbered back
            ON (sale.own, sale.customer, sale.amount, sale.units, sale.turn)
                IS NOT DISTINCT FROM (back.own, back.customer, back.amount, back.units, back.turn)
        WHERE sale.sign > 0 AND back.sign < 0 AND coalesce(sale.day <= back.day, true)
    )
    SELECT *, count(*) OVER () < {FEWEST_FOR_A_PATTERN} AS one_off FROM pairs"""
_MARK_LARGE = f"""UPDATE reversals SET one_off = true WHERE amount > {TIMES_MEDIAN} * (
    SELECT quantile_disc(revenue, 0.5) FROM sums WHERE skip IS NULL AND NOT by_product AND sign > 0
) AND amount > 2 * coalesce((SELECT amount FROM reversals ORDER BY amount DESC LIMIT 1 OFFSET {MOST_LARGE}), 0)"""
IS_REVERSED = '"order" IN (SELECT sale FROM reversals)'
IS_ONE_OFF = 'coalesce("order" IN (SELECT unnest([sale, back]) FROM reversals WHERE one_off), false)'


def find(db: Connection) -> None:
    """Makes the table `reversals` from `sums`."""
    if db.execute(_CREATE).fetchall()[0][0] >= FEWEST_FOR_A_PATTERN:
        db.execute(_MARK_LARGE)
