"""The refund conversation at the support desk, with a model that decides from the messages that it is sent."""

from importlib import import_module

from langchain_core.messages import ToolMessage

from retinue import load
from retinue.graphs.support.shop import Shop
from retinue.testing import ScriptedModel, call
from tests.kit.turns import on

import_module("retinue.graphs.support.supervisor")  # `load` would import it anew in each forked process.

ORDER = "9527"
CONFIG = on("refund", "demo")
ASKS = f"I want a refund for order {ORDER}."
EXPLAINS = f"Order {ORDER} has arrived, and it is the wrong size."
THANKS = "Thank you."


def decide(request):
    if isinstance(request.messages[-1], ToolMessage) or ORDER not in request.last:
        return "Glad to help."
    if any(tool["function"]["name"] == "refund_agent" for tool in request.tools):
        return call("refund_agent", request=request.last, final=True)
    details = {"reason": "wrong size", "received": True} if "wrong size" in request.last else {}
    return call("request_refund", order_id=ORDER, **details)


def refund_desk(store, shop, decide=decide, **options):
    return load("support", model=ScriptedModel(decide, repeat=True), checkpointer=store, shop=shop, **options)


def refunds_paid(shop):
    payments = Shop(shop).export().orders[ORDER].payment_history
    return sum(payment.transaction_type == "refund" for payment in payments)
