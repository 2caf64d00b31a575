"""The desk's supervisor. Its instructions hold routing only."""

import inspect
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import SystemMessage

from retinue.checkpoints.reviews import pending_reviews
from retinue.checkpoints.thread_graph import ThreadGraph, ThreadGraphBuilder
from retinue.graphs.research.ranking import Similarity
from retinue.graphs.supervisor import supervisor
from retinue.graphs.support.aftersales_agent import aftersales_agent
from retinue.graphs.support.change_agent import change_agent
from retinue.graphs.support.complaint_agent import complaint_agent
from retinue.graphs.support.desk import Desk
from retinue.graphs.support.guards import OfferAPerson, SendEvents, StaffReview
from retinue.graphs.support.help_agent import help_agent, help_tool
from retinue.graphs.support.help_pages import DEMO_HELP, HelpPages
from retinue.graphs.support.keyless import hints
from retinue.graphs.support.logistics_agent import logistics_agent
from retinue.graphs.support.order_agent import order_agent
from retinue.graphs.support.order_system import OrderSystem
from retinue.graphs.support.refund_agent import refund_agent
from retinue.graphs.support.shop import Shop
from retinue.graphs.support.shop_identity import application_of
from retinue.graphs.support.sign_in import sign_in_tools
from retinue.graphs.support.terms import Terms
from retinue.graphs.support.variant_tools import exchange_tool, modify_items_tool
from retinue.graphs.support.webhooks import Webhooks
from retinue.nodes.guards.base import check_guards
from retinue.nodes.keyless.model import is_keyless
from retinue.nodes.runtime.reviews import Review
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.instructions import Instructions, check_instructions, fixed_content, joined

INSTRUCTIONS = """\
You are a shop's support desk. Pass every request, answer or correction straight to the sub-agent that fits, one call \
for each order. It finds the order itself, so never ask for an order number or make one up. Impatience is not a \
complaint, and a question about what is possible starts no change. After a sign-in, repeat the call that needed it. \
help_agent knows no orders and changes nothing. \
Answer only greetings yourself, and briefly decline tasks that no shop does.
Copy the customer's message into request unchanged:
- For "mug came chipped, ship me a new one", call refund_agent with \
{"request": "mug came chipped, ship me a new one", "final": true}
- For "耳机怎么还不到，烦死了", call logistics_agent with {"request": "耳机怎么还不到，烦死了", "final": true}
- A later message continues the same matter, however short it is. For "no wait, the blue one", call the last \
sub-agent again with {"request": "no wait, the blue one", "final": true}"""
TOPICS_READ = 400

_shops: weakref.WeakKeyDictionary[ThreadGraphBuilder, tuple[OrderSystem, Terms]] = weakref.WeakKeyDictionary()
"""By builder, which every copy of a graph keeps."""


def support_desk(
    shop: OrderSystem,
    *,
    small_model: BaseChatModel | None = None,
    terms: Terms | None = None,
    pages: HelpPages | None = None,
    demo_pages: HelpPages | None = None,
    webhooks: Webhooks | None = None,
    unsure: Sequence[str] = (),
    similarity: Similarity | None = None,
    tools: Sequence[Any] = (),
    instructions: Instructions = "",
    **options: Any,
) -> ThreadGraph:
    """`tools` and `instructions` are the shop's additions, and `options` go to `supervisor`."""
    if not isinstance(tools, Sequence) or isinstance(tools, str):
        raise BuildError("The tools of support must be a list, even of one.")
    check_guards(guards := options.pop("guards", ()))
    keyless = is_keyless(options.get("model"))
    desk = Desk(shop, terms or Terms(), lambda: _waiting(graph), *((similarity, pages) if keyless else (None, None)))
    current_pages = _pages_of(shop, pages, demo_pages)
    helper = help_agent(current_pages, _topics(pages) if keyless else (), keyless=keyless)
    own = [
        order_agent(desk, small_model),
        logistics_agent(desk, small_model),
        refund_agent(desk, [help_tool(current_pages), modify_items_tool(desk)] if keyless else []),
        change_agent(desk, [help_tool(current_pages), exchange_tool(desk)] if keyless else []),
        complaint_agent(desk),
        aftersales_agent(desk),
        helper,
        *sign_in_tools(desk),
    ]
    options["application"] = options.get("application") or application_of(shop)
    graph: ThreadGraph = supervisor(
        [*own, *tools],
        instructions=_instructions(desk.terms, instructions),
        grounding="always",
        out_of_scope=hints.out_of_scope(),
        # A shop's own pages may be about anything, which no example could foresee.
        fallback=helper if pages and keyless else None,
        guards=[*([SendEvents(webhooks)] if webhooks else []), StaffReview(), OfferAPerson(unsure), *guards],
        **options,
    )
    if webhooks:
        webhooks.waiting_reviews = desk.waiting_reviews
    _shops[graph.builder] = shop, desk.terms
    return graph


def shop_of(graph: ThreadGraph) -> OrderSystem | None:
    """`None` for a graph that is no support desk."""
    return _shops[graph.builder][0] if graph.builder in _shops else None


def terms_of(graph: ThreadGraph) -> Terms:
    return _shops[graph.builder][1] if graph.builder in _shops else Terms()


def webhooks_of(graph: ThreadGraph) -> Webhooks | None:
    return next((guard.webhooks for guard in graph.builder.agent.guards if isinstance(guard, SendEvents)), None)


def _waiting(graph: ThreadGraph) -> Sequence[Review]:
    return pending_reviews(graph) if graph.checkpointer else ()


def _pages_of(shop: OrderSystem, own: HelpPages | None, demo: HelpPages | None) -> Callable[[], HelpPages]:
    """Asked each time, since an import turns the demo shop into a real one."""
    demo_pages, none = demo or HelpPages(DEMO_HELP), HelpPages(None)
    return lambda: own or (demo_pages if isinstance(shop, Shop) and shop.default_customer() else none)


def _topics(pages: HelpPages | None) -> list[str]:
    sections = pages.sections() if pages else []
    return list(dict.fromkeys(each.headings[-1] for each in sections if each.headings))[:TOPICS_READ]


def _instructions(terms: Terms, added: Instructions) -> Instructions:
    check_instructions("support", added)
    own = f"{INSTRUCTIONS}\nThe shop is called {terms.name}." if terms.name else INSTRUCTIONS
    if not callable(added):
        return SystemMessage(joined(own, fixed_content(added)))

    def instructions(caller: Caller) -> Any:
        return SystemMessage(joined(own, fixed_content(added(caller))))  # type: ignore[arg-type]

    async def ainstructions(caller: Caller) -> Any:
        return SystemMessage(joined(own, fixed_content(await added(caller))))  # type: ignore[misc]

    return ainstructions if inspect.iscoroutinefunction(added) else instructions
