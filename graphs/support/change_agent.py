"""Gathers what a change of address, payment method or items needs, over several turns.

A plain function could not tell which of the four changes is meant, nor collect an address piece by piece. It decides
nothing: the rules are in `change_rules` and `item_rules`, and it fails once an order has shipped.
"""

from collections.abc import Sequence
from typing import Annotated, Any

from retinue.graphs.subagent import SubAgent
from retinue.graphs.support.arguments import GATHERING, Query, described, read_examples, request_with
from retinue.graphs.support.change_rules import change_order_address, change_own_address, change_payment
from retinue.graphs.support.desk import Desk, needs_approval
from retinue.graphs.support.keyless import hints
from retinue.graphs.support.keyless.addresses import corrected, split_address
from retinue.graphs.support.lookups import lookup_tools
from retinue.graphs.support.mentions import is_a_correction
from retinue.graphs.support.variant_tools import PendingMethod, PendingOrder, modify_items_tool
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.decorators import examples
from retinue.nodes.spec.result import Result

_EVENTS_READ = 5
_ADDRESS_FIELDS = ("address1", "address2", "city", "state", "country", "zip")

Part = Annotated[str | None, described(None, hints.FROM_ADDRESS, hints.GIVES_AN_ADDRESS, coerce_numbers_to_str=True)]
UserId = Annotated[str | None, described(None, hints.FROM_ADDRESS, hints.EMBEDDED_ONLY)]


def read_address(caller: Caller, query: Query) -> dict[str, str]:
    """Split a typed address into its fields. Skip this if you can split it yourself."""
    if "address1" in (fields := split_address(query)) and "zip" in fields:
        return fields
    events = caller.conversation(_EVENTS_READ)
    was_rejected = any(event.data.get("decision") in ("reject", "cancelled") for event in events)
    earlier = [split_address(event.message) for event in events if event.type == "user"][:-1] if was_rejected else []
    return (corrected(earlier[-1], query) if earlier and is_a_correction(query) else {}) or fields


def _parts(*values: str | None) -> dict[str, str | None]:
    return dict(zip(_ADDRESS_FIELDS, values, strict=True))


def change_agent(desk: Desk, extra_tools: Sequence[Any] = ()) -> SubAgent:
    @examples(*read_examples("change_order_address"))
    @needs_approval
    def modify_pending_order_address(
        caller: Caller,
        order_id: PendingOrder = None,
        address1: Part = None,
        address2: Part = None,
        city: Part = None,
        state: Part = None,
        country: Part = None,
        zip: Part = None,
        idempotency_key: str | None = None,
    ) -> Result | str:
        """Change where an order that has not shipped is delivered."""
        given = _parts(address1, address2, city, state, country, zip)
        return desk.write_order(caller, idempotency_key, change_order_address, order_id, given, is_shipped=False)

    @examples(*read_examples("change_own_address"))
    @needs_approval
    def modify_user_address(
        caller: Caller,
        user_id: UserId = None,
        address1: Part = None,
        address2: Part = None,
        city: Part = None,
        state: Part = None,
        country: Part = None,
        zip: Part = None,
        idempotency_key: str | None = None,
    ) -> Result | str:
        """Change the customer's default address."""
        given = _parts(address1, address2, city, state, country, zip)
        return desk.write(caller, idempotency_key, lambda words: change_own_address(words, user_id, given))

    @examples(*read_examples("change_payment"))
    @needs_approval
    def modify_pending_order_payment(
        caller: Caller,
        order_id: PendingOrder = None,
        payment_method_id: PendingMethod = None,
        idempotency_key: str | None = None,
    ) -> Result | str:
        """Change how an order that has not shipped is paid."""
        return desk.write_order(caller, idempotency_key, change_payment, order_id, payment_method_id, is_shipped=False)

    writes = [
        modify_pending_order_address,
        modify_user_address,
        modify_pending_order_payment,
        modify_items_tool(desk),
    ]
    return SubAgent(
        name="change_agent",
        description=(
            "Use when the customer wants to change an unshipped order's address, payment method or items, or their "
            "default address, or answers this agent's question."
        ),
        instructions=f"You handle changes to orders and to the customer's address. {GATHERING}",
        tools=[*writes, *lookup_tools(desk), read_address, *extra_tools],
        input=request_with(hints.GIVES_AN_ADDRESS),
        examples=read_examples("change_order_address", "change_payment", "change_items", "change_own_address"),
        memory=True,
    )
