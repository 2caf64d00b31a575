"""A shop with one price that honours idempotency keys, and a desk whose model always claims success."""

from langchain_core.messages import ToolMessage

from retinue import Caller, PreviewChangedError, SubAgent, action, supervisor
from retinue.testing import ScriptedModel, call

BOAST = "All done."


class Killed(BaseException):
    """Ends a run where it stands, as no tool's exception may."""


class Cashier:
    def __init__(self, store=None):
        self.store, self.price, self.by_key, self.dies = store, 10, {}, None
        self.before_paying = lambda: None

    @property
    def paid(self):
        return list(self.by_key.values())

    def describe(self, order: str) -> str:
        return f"Pay ${self.price} for order {order}."

    def tool(self, **options):
        def pay(order: str, caller: Caller, idempotency_key: str) -> str:
            """Pay for an order."""
            self.before_paying()
            self._may_die("before")
            if idempotency_key not in self.by_key:
                if caller.approved not in (None, self.describe(order)):
                    raise PreviewChangedError
                self.by_key[idempotency_key] = self.describe(order)
            self._may_die("after")
            return f"Receipt {list(self.by_key).index(idempotency_key) + 7001}."

        return action(pay, preview=self.describe, **options)

    def desk(self, tool=None, *, names=("clerk",), copies=1, rounds=1, clerk=None, **options):
        """`pay X` reaches the tool through each sub-agent in `names`, which sends it `rounds` times `copies`."""

        def decide(request):
            offered = [each["function"]["name"] for each in request.tools]
            asked = max(place for place, message in enumerate(request.messages) if message.type == "human")
            words, since = request.messages[asked].text, request.messages[asked:]
            if "pay" in offered and words.startswith("pay ") and sum(each.type == "ai" for each in since) < rounds:
                return [call("pay", order=words.split()[1]) for _ in range(copies)]
            if isinstance(request.messages[-1], ToolMessage) or not words.startswith("pay "):
                return BOAST
            return [call(name, request=words) for name in offered if name != "recall"]

        self.model = ScriptedModel(decide, repeat=True)
        tools = [tool or self.tool(approval=True)]
        agents = [SubAgent(name, "Use to pay.", "Pay.", tools, **clerk or {}) for name in names]
        return supervisor(agents or tools, model=self.model, instructions="Serve.", checkpointer=self.store, **options)

    def _may_die(self, place):
        if self.dies == place:
            self.dies = None
            raise Killed
