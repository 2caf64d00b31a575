"""The desk's supervisor. Its instructions hold routing only."""

from typing import Any
from weakref import WeakKeyDictionary

from langchain_core.language_models import BaseChatModel

from retinue.checkpoints.thread_graph import ThreadGraph, ThreadGraphBuilder
from retinue.graphs.supervisor import supervisor
from retinue.graphs.support.aftersales_agent import aftersales_agent
from retinue.graphs.support.change_agent import change_agent
from retinue.graphs.support.complaint_agent import complaint_agent
from retinue.graphs.support.desk import Desk
from retinue.graphs.support.keyless import hints
from retinue.graphs.support.logistics_agent import logistics_agent
from retinue.graphs.support.order_agent import order_agent
from retinue.graphs.support.order_system import OrderSystem
from retinue.graphs.support.refund_agent import refund_agent
from retinue.graphs.support.shop_identity import application_of
from retinue.graphs.support.sign_in import sign_in_tools

INSTRUCTIONS = (
    "You are a shop's support desk. Hand each request to the sub-agent that fits, one call for each order, even if "
    "the customer gave no order number. A sub-agent says when the customer must sign in; after that, call it again. "
    "Answer greetings, and briefly decline anything else, yourself."
)

_shops: WeakKeyDictionary[ThreadGraphBuilder, OrderSystem] = WeakKeyDictionary()
"""By builder, which every copy of a graph keeps."""


def support_desk(shop: OrderSystem, *, small_model: BaseChatModel | None = None, **options: Any) -> ThreadGraph:
    """`options` go to `supervisor`."""
    desk = Desk(shop)
    tools = [
        order_agent(desk, small_model),
        logistics_agent(desk, small_model),
        refund_agent(desk),
        change_agent(desk),
        complaint_agent(desk),
        aftersales_agent(desk),
        *sign_in_tools(desk),
    ]
    out_of_scope = hints.out_of_scope()
    options["application"] = options.get("application") or application_of(shop)
    graph = supervisor(tools, instructions=INSTRUCTIONS, grounding="always", out_of_scope=out_of_scope, **options)
    _shops[graph.builder] = shop
    return graph


def shop_of(graph: ThreadGraph) -> OrderSystem | None:
    """`None` for a graph that is no support desk."""
    return _shops.get(graph.builder)
