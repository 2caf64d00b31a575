"""What a member of staff does with a ticket and its conversation."""

from datetime import UTC, datetime
from typing import get_args

from retinue.checkpoints import takeover
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.graphs.support.records import Ticket, Urgency
from retinue.graphs.support.shop import Shop
from retinue.graphs.support.supervisor import shop_of, webhooks_of
from retinue.nodes.runtime.records import Event
from retinue.nodes.spec.errors import InputError


class Staff:
    """One member of staff, named `by`, at a desk from `load("support")`. A `number` is a ticket's, such as T1001."""

    def __init__(self, graph: ThreadGraph, by: str) -> None:
        if not isinstance(shop := shop_of(graph), Shop):
            raise InputError("Tickets are kept only by a support desk whose shop is in a database.")
        self.shop, self._graph, self._by = shop, graph, by

    def open_tickets(self) -> list[Ticket]:
        """The most urgent first, and of those the oldest."""
        return sorted(self.shop.unclosed_tickets(), key=lambda ticket: -get_args(Urgency).index(ticket.urgency))

    def conversation(self, ticket: Ticket) -> list[Event]:
        """The ticket's thread as it is now, oldest first."""
        return self._graph.records.events(ticket.thread_id, types=("user", "approval", "review", "reply", "staff"))

    def take(self, number: str) -> None:
        """The desk stays silent in its conversation until that is given back."""
        takeover.take_over(self._graph, self._open_thread(number), by=self._by)

    def reply(self, number: str, text: str) -> None:
        """Write to the customer, and take the conversation over."""
        takeover.staff_reply(self._graph, self._open_thread(number), text, by=self._by)

    def give_back(self, number: str) -> None:
        """Let the desk answer again. The ticket stays open."""
        takeover.give_back(self._graph, self.shop.ticket(number).thread_id, by=self._by)

    def close(self, number: str) -> Ticket:
        """The desk answers again, unless the conversation has another open ticket."""
        if webhooks := webhooks_of(self._graph):
            webhooks.start()
        now = datetime.now(UTC).replace(microsecond=0)
        key = f"close {self.shop.ticket(number).number}"
        ticket = self.shop.change_ticket(
            key, number, lambda each: each.model_copy(update={"closed": each.closed or now})
        )
        if takeover.taken_over_by(self._graph, ticket.thread_id) and not self.shop.open_tickets(None, ticket.thread_id):
            self.give_back(number)
        return ticket

    def _open_thread(self, number: str) -> str:
        """Behind a closed ticket, a silent desk would show in no list."""
        if (ticket := self.shop.ticket(number)).closed:
            raise InputError(f"Ticket {ticket.number} is closed, so nothing was done. See: retinue tickets list")
        return ticket.thread_id
