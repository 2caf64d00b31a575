"""Says where a parcel is and when it is due.

A plain function could not take apart a question on several orders, or read one in any language. It knows only
what the carrier has scanned, so it cannot explain a delay or speed a parcel up.
"""

from langchain_core.language_models import BaseChatModel

from retinue.graphs.subagent import SubAgent
from retinue.graphs.support.arguments import OrderId, OrderRequest, Query, read_examples
from retinue.graphs.support.desk import Desk
from retinue.graphs.support.lookups import answer_on_order
from retinue.graphs.support.records import NOT_SHIPPED, ON_ITS_WAY, Order
from retinue.graphs.support.shortcuts import track_at_once
from retinue.graphs.support.wording import Wording
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.result import Result
from retinue.nodes.text.phrases import Phrase

_OPEN_ORDERS = Phrase("Your open orders:", "您未完成的订单：")
_NONE_OPEN = Phrase("You have no open orders: nothing is on its way.", "您没有未完成的订单，目前没有在途包裹。")


def track(words: Wording, order_id: str | None, query: str) -> Result:
    def in_full(order: Order) -> str:
        return words.sentences(words.headline(order), words.journey(order), words.tracking(order))

    still_open = [order for order in words.account.orders if order.status in (*NOT_SHIPPED, *ON_ITS_WAY)]
    if answer := answer_on_order(words, order_id, query, still_open, in_full):
        return answer
    lines = [words.sentences(words.headline(order), words.journey(order)) for order in still_open]
    return Result.success(words.bullets(words.say(_OPEN_ORDERS), lines) if lines else words.say(_NONE_OPEN))


def logistics_agent(desk: Desk, model: BaseChatModel | None) -> SubAgent:
    def track_order(caller: Caller, order_id: OrderId = None, query: Query = "") -> Result:
        """Give an order's place, due date and tracking number. With neither argument, those of every open order."""
        return desk.look_up(caller, query, lambda words: track(words, order_id, query))

    return SubAgent(
        name="logistics_agent",
        description="Use when the customer asks where a parcel is, when it will arrive, or for its tracking.",
        instructions="Track the parcels that the customer asks about.",
        tools=[track_order],
        input=OrderRequest,
        model=model,
        examples=read_examples("track_order"),
        shortcut=track_at_once,
    )
