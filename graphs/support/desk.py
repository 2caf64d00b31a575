"""What every tool of the desk shares: whose account it works on, and how it finds an order there."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from typing import Annotated

from pydantic import BaseModel, Field

from retinue.graphs.support import wording
from retinue.graphs.support.records import Account, Order
from retinue.graphs.support.shop import Shop
from retinue.graphs.support.wording import Wording
from retinue.nodes.marks import Caller
from retinue.nodes.result import Result

OrderId = Annotated[
    str | None,
    Field(
        pattern=r"^[#＃]?[A-Za-z]{0,3}-?\d{3,}$",
        coerce_numbers_to_str=True,
        description="As the customer gave it. Leave it out if they gave none.",
    ),
]


class OrderRequest(BaseModel):
    request: str = Field(description="The customer's need, in their words.")
    order_id: OrderId = None


@dataclass(frozen=True)
class Desk:
    shop: Shop

    def read(self, caller: Caller, answer: Callable[[Wording], Result]) -> Result:
        """The customer comes from the engine, never from a model's arguments."""
        customer = self._customer(caller)
        account = self.shop.account(customer) if customer else None
        return answer(Wording(account, caller.language)) if account else _no_account(caller)

    def write(self, caller: Caller, key: str, rule: Callable[[Wording], Result]) -> Result:
        def on_account(account: Account) -> Result:
            return rule(Wording(account, caller.language))

        customer = self._customer(caller)
        return (self.shop.change(customer, key, on_account) if customer else None) or _no_account(caller)

    def _customer(self, caller: Caller) -> str | None:
        return caller.user_id or self.shop.demo_customer


def about_order(words: Wording, order_id: str, answer: Callable[[Order], Result]) -> Result:
    """Someone else's order looks exactly like one that does not exist."""
    order = words.account.order(order_id)
    return answer(order) if order else Result.failed(words.say(wording.NO_SUCH_ORDER, order_id=order_id))


def read_examples(name: str) -> list[str]:
    """The lines of a file in `examples/`."""
    text = (files(__package__) / "examples" / f"{name}.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line]


def _no_account(caller: Caller) -> Result:
    return Result.failed(wording.NO_ACCOUNT.say(caller.language))
