"""The small shop, whose words and tools every contender gets where the framework's own work is measured."""

from dataclasses import replace

from benchmarks.peers.team import Intent, Specialist, Team, Tool, approved

MODEL, API_KEY = "scripted", "unused"
WINDOW_TOKENS = 4_000
SUPERVISOR = "You are a shop's assistant. Pass each request to the right specialist, then answer the customer."

refunds_paid: list[str] = []


def look_up_order(order_id: str) -> str:
    """Give an order's state."""
    return (
        f"Order {order_id} (Running Shoes, blue, size 42) has shipped with Swift Post and was last seen at the "
        "Hangzhou sorting centre. It is due on 2026-03-14. The total is 89.90."
    )


def track_parcel(order_id: str) -> str:
    """Give the last scan of an order's parcel."""
    return f"The parcel of order {order_id} left the Hangzhou sorting centre on 2026-03-12."


def find_invoice(order_id: str) -> str:
    """Give an order's invoice."""
    return f"The invoice of order {order_id} was issued on 2026-03-10, for 89.90."


def check_warranty(order_id: str) -> str:
    """Give the end of an order's warranty."""
    return f"The warranty of order {order_id} runs until 2028-03-10."


@approved
def pay_refund(order_id: str) -> str:
    """Refund an order in full."""
    refunds_paid.append(order_id)
    return receipt(order_id)


def receipt(order_id: str) -> str:
    return f"Order {order_id} is refunded: 89.90 goes back to your card."


def _intent(name: str, topic: str, words: str, tool: Tool, by_id: Tool | None = None) -> Intent:
    instructions = f"You handle questions about {topic}. Call your tool with the order's id, and report what it says."
    specialist = Specialist(name, f"Use when the customer asks about {topic}.", instructions, (tool,), by_id)
    return Intent(words, specialist, (tool,))


ORDERS = _intent("order_agent", "an order", "What is the state of order {order}?", look_up_order, look_up_order)
PARCELS = _intent("logistics_agent", "a delivery", "Where is the parcel of order {order}?", track_parcel, track_parcel)
REFUNDS = _intent("refund_agent", "a refund", "Please refund order {order}.", pay_refund)
INVOICES = _intent("invoice_agent", "an invoice", "Was order {order} invoiced?", find_invoice)
WARRANTIES = _intent("warranty_agent", "a warranty", "Is order {order} under warranty?", check_warranty)

IN_PARALLEL = (ORDERS, PARCELS, INVOICES, WARRANTIES)
INTENTS = (*IN_PARALLEL, REFUNDS)
USUAL_TEAM = Team(SUPERVISOR, (ORDERS.specialist, PARCELS.specialist, REFUNDS.specialist))
PARALLEL_TEAM = Team(SUPERVISOR, tuple(replace(each.specialist, by_id=None) for each in IN_PARALLEL))
"""With no shortcut, since it is the sub-agents' model calls that should overlap."""


def order_id(number: int) -> str:
    return str(10_001 + number)


class Window:
    """Retinue's rule, for a contender that cuts its history by count: past the window, keep half of it."""

    TOKENS_PER_MESSAGE = 16
    """For roles, names and ids. With it, the estimate is close to LangChain's own."""

    def __init__(self):
        self._tokens: list[int] = []

    @property
    def turns(self) -> int:
        return len(self._tokens)

    def add_turn(self, *messages: str) -> None:
        self._tokens.append(sum(len(text) // 4 + self.TOKENS_PER_MESSAGE for text in messages))
        if sum(self._tokens) > WINDOW_TOKENS:
            while sum(self._tokens) > WINDOW_TOKENS // 2:
                del self._tokens[0]
