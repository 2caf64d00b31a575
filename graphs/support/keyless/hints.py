"""Hints with which the embedded model fills in the tools' arguments and recognises off-topic requests.

They are declared for every model. The engine strips them from the schemas that it sends to a language model.
"""

from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from retinue.graphs.support.keyless.addresses import WHOLE_ADDRESS
from retinue.nodes.keyless.hints import found_by, looks_like, meanings, signalled_by, whole_message
from retinue.nodes.spec.signature import UNLISTED

ORDER_NUMBER = looks_like(r"#?[A-Za-z]{0,3}-?\d{3,}")
GIVES_AN_ADDRESS = signalled_by(WHOLE_ADDRESS)
DELIVERED_BUT_MISSING = (
    r"(?:delivered|签收|送达)(?=.{0,60}(?:(?:never|not|n'?t) (?:\w+ )?(?:g[eo]t|c[ao]me|arriv|receiv|here|there|find)"
    r"|nothing (?:\w+ )?(?:came|arrived|here|there|at)|没有?[收拿见找看]到|[啥么][都也]没))"
)
FROM_ADDRESS = found_by("read_address")
WHOLE_MESSAGE = whole_message()
EMBEDDED_ONLY = {UNLISTED: True}
EMBEDDED_EXAMPLES = {UNLISTED: ["examples"]}
"""A small language model passes an example off as the customer's words."""


def from_order(state: str, *, whole: bool = False) -> dict[str, Any]:
    """Take the value from `find_order`, which searches the orders in this state."""
    return found_by("find_order", state=state, **({"whole_by_default": True} if whole else {}))


def problem_categories() -> dict[str, Any]:
    return _choices({name: f"problem_{name}" for name in ("delivery", "product", "billing", "service")})


def urgencies() -> dict[str, Any]:
    return _choices({"low": "urgency_low", "high": "urgency_high"})


def goods_received() -> dict[str, Any]:
    return _choices({True: "goods_received", False: "goods_not_received"})


def cancel_reasons() -> dict[str, Any]:
    return _choices({"no longer needed": "no_longer_needed", "ordered by mistake": "ordered_by_mistake"})


def out_of_scope() -> list[str]:
    """Examples of requests that should get no tool."""
    return _read_examples("out_of_scope")


def _choices(file_by_value: Mapping[Any, str]) -> dict[str, Any]:
    """Pair each value of a field with the example sentences that express it."""
    return meanings({value: _read_examples(name) for value, name in file_by_value.items()})


def _read_examples(name: str) -> list[str]:
    return (files(__package__) / "examples" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
