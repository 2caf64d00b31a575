"""The desk's supervisor. Its instructions hold routing only."""

from typing import Any

from langchain_core.language_models import BaseChatModel

from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.graphs.supervisor import supervisor
from retinue.graphs.support.desk import Desk
from retinue.graphs.support.logistics_agent import logistics_agent
from retinue.graphs.support.order_agent import order_agent
from retinue.graphs.support.refund_agent import refund_agent
from retinue.graphs.support.shop import Shop

INSTRUCTIONS = (
    "You are a shop's support desk. Hand each request to the sub-agent that fits, one call for each order, even if "
    "the customer gave no order number. Answer greetings and anything else briefly yourself."
)


def support_desk(shop: Shop, *, small_model: BaseChatModel | None = None, **options: Any) -> ThreadGraph:
    """`options` go to `supervisor`."""
    desk = Desk(shop)
    agents = [order_agent(desk, small_model), logistics_agent(desk, small_model), refund_agent(desk)]
    return supervisor(agents, instructions=INSTRUCTIONS, grounding="always", **options)
