"""The support desk, driven by a scripted model that makes one given call through one sub-agent."""

import json
import sys
from datetime import date

from langchain_core.messages import ToolMessage
from langgraph.checkpoint.memory import InMemorySaver

from retinue import load
from retinue.cli.main import main
from retinue.graphs.support.demo_shop import demo_shop
from retinue.graphs.support.records import Order
from retinue.graphs.support.shop import Shop
from retinue.testing import ScriptedModel, call
from tests.kit.turns import decides, on, pending, reply, says

AGENT_OF = {
    "order_agent": ("lookup_order", "lookup_profile", "lookup_product"),
    "logistics_agent": ("track_order",),
    "refund_agent": (
        "request_refund",
        "cancel_pending_order",
        "return_delivered_order_items",
        "exchange_delivered_order_items",
        "replace_items",
        "find_order",
        "get_variants",
    ),
    "change_agent": (
        "modify_pending_order_items",
        "modify_pending_order_address",
        "modify_pending_order_payment",
        "modify_user_address",
        "read_address",
    ),
    "complaint_agent": ("open_ticket", "hand_over_to_person"),
    "aftersales_agent": ("assess_problem", "suggest_next_step", "list_history", "refund_status", "read_records"),
    "help_agent": ("search_help",),
}


def _as_told(request):
    """The user's message is the call as JSON, so its figures are the user's own."""
    if isinstance(request.messages[-1], ToolMessage):
        returned = json.loads(request.last)
        return (
            returned["message"]
            if "truncated" in returned
            else json.dumps({"status": "success", "message": request.last})
        )
    told = json.loads(request.last)
    told = json.loads(told["request"]) if "request" in told else told
    if any(tool["function"]["name"] == told["tool"] for tool in request.tools):
        return call(told["tool"], **told["arguments"])
    agent = next(agent for agent, tools in AGENT_OF.items() if told["tool"] in tools)
    return call(agent, request=request.last, final=True)


def edited_shop(folder, order_id, **fields):
    """The demo shop, with other values in one order."""
    data = demo_shop(date.today())
    data.orders[order_id] = Order.model_validate(data.orders[order_id].model_dump() | fields)
    shop = Shop(folder / "shop.db")
    shop.fill(data, demo_customer="demo")
    return shop


def desk_folder(parent, rules):
    (parent / "desk" / "help").mkdir(parents=True, exist_ok=True)
    (parent / "desk" / "desk.toml").write_text(rules, encoding="utf-8")
    return parent / "desk"


class Desk:
    def __init__(self, shop, checkpointer=None, **options):
        self.shop = Shop(shop) if isinstance(shop, str) else shop
        self.model = ScriptedModel(_as_told, repeat=True)
        self.graph = load(
            "support", model=self.model, shop=shop, checkpointer=checkpointer or InMemorySaver(), **options
        )

    def start(self, tool, arguments=None, *, thread="t", user=None, words=""):
        told = json.dumps({"tool": tool, "arguments": arguments or {}, "words": words}, ensure_ascii=False)
        return self.graph.invoke(says(told), on(thread, user))

    def asks(self, tool, arguments=None, **options):
        """The reply to a call that must not come up for approval."""
        state = self.start(tool, arguments, **options)
        assert not pending(state)
        return reply(state)

    def approves(self, tool, arguments, *, thread="t", user=None):
        """What the approver read, and the reply."""
        before = self.export()
        (action,) = pending(self.start(tool, arguments, thread=thread, user=user))
        assert self.export() == before
        return action["description"], reply(self.graph.invoke(decides("approve"), on(thread, user)))

    def approves_if_asked(self, tool, arguments, *, thread):
        if pending(self.start(tool, arguments, thread=thread)):
            self.graph.invoke(decides("approve"), on(thread))

    def paid(self, order_id):
        return self.shop.export().orders[order_id].paid

    def export(self):
        return self.shop.export().model_dump(mode="json", exclude_defaults=True)


class Terminal:
    """Runs `retinue …` in this process."""

    def __init__(self, monkeypatch, capsys):
        self._monkeypatch, self._capsys = monkeypatch, capsys

    def run(self, *arguments):
        self._monkeypatch.setattr(sys, "argv", ["retinue", *map(str, arguments)])
        try:
            main()
        except SystemExit as end:
            return end.code or 0, *self._capsys.readouterr()

    def out(self, *arguments):
        status, out, err = self.run(*arguments)
        assert status == 0, err
        return out

    def json(self, *arguments):
        return json.loads(self.out(*arguments))

    def error(self, *arguments):
        status, out, err = self.run(*arguments)
        (line,) = (line for line in err.splitlines() if not line.startswith("Model: "))
        assert status != 0 and not out and line.startswith("Error: ")
        return line
