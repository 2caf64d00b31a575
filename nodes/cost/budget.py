"""Whether a turn may make another model call."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from retinue.nodes.cost.prices import DECIMALS, has_price
from retinue.nodes.cost.source import Source
from retinue.nodes.runtime.records import Event
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.limits import Limits
from retinue.nodes.text import phrases

STATE_IT = "State it with with_price(model, input=…, output=…), or in RETINUE_PRICE."


class OverBudget(NamedTuple):
    why: phrases.Phrase
    """For the user."""
    note: str
    """For the transcript."""


def dollars(cost: float) -> str:
    """In cents, or to three significant digits where those say more: a call may cost a thousandth of a cent."""
    decimals = max(2, 2 - math.floor(math.log10(cost))) if cost else 2
    return "$" + re.sub(r"(\.\d\d\d*?)0+$", r"\1", f"{cost:,.{decimals}f}")


def total_cost(calls: Iterable[Event]) -> float | None:
    """Of `model` events. One unknown price makes the sum unknown."""
    costs = [call.data.get("cost") for call in calls]
    return None if None in costs else round(math.fsum(cost or 0 for cost in costs), DECIMALS)


def over_budget(limits: Limits, tokens: int, calls: Sequence[Event]) -> OverBudget | None:
    """`calls` are the turn's `model` events so far. Only `max_cost` needs them."""
    if tokens >= limits.max_tokens:
        return OverBudget(phrases.OVER_BUDGET, f"The turn has used its {limits.max_tokens:,} tokens.")
    if limits.max_cost is None:
        return None
    if (spent := total_cost(calls)) is None:
        name = next(call.data.get("model", "a model") for call in calls if "cost" not in call.data)
        return OverBudget(phrases.OVER_COST, f"max_cost cannot be kept: the price of {name} is unknown. {STATE_IT}")
    if spent >= limits.max_cost:
        return OverBudget(
            phrases.OVER_COST, f"The turn has cost {dollars(spent)}, and may cost {dollars(limits.max_cost)}."
        )
    return None


def check_priced(owner: str, sources: Iterable[Source]) -> None:
    for source in sources:
        if not has_price(source):
            raise BuildError(
                f"max_cost cannot be kept: the price of {owner}'s model {source['model']} is unknown. {STATE_IT}"
            )
