"""The support desk, on the settings' shop and desk folder."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from retinue.apps.keyless import similarity_for
from retinue.apps.retrieval import help_pages
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.graphs.support.help_pages import DEMO_HELP
from retinue.graphs.support.order_system import OrderSystem
from retinue.graphs.support.shop import ScratchShop, Shop
from retinue.graphs.support.supervisor import support_desk
from retinue.graphs.support.terms import Terms, read_terms
from retinue.graphs.support.webhooks import Webhooks
from retinue.nodes.keyless.model import is_keyless
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.instructions import Instructions
from retinue.settings import Settings


def build(
    settings: Settings,
    common: dict[str, Any],
    *,
    shop: OrderSystem | str | PathLike[str] | None = None,
    desk: str | PathLike[str] | None = None,
    tools: Sequence[Any] = (),
    instructions: Instructions = "",
) -> ThreadGraph:
    shop = shop or settings.shop
    shop = shop if isinstance(shop, OrderSystem) else Shop(shop)
    folder = Path(named).expanduser().absolute() if (named := desk or settings.retinue_desk) else None
    terms = read_terms(folder) if folder else Terms()
    return support_desk(
        shop,
        terms=terms,
        pages=help_pages(settings, common["model"], help_folder(folder)) if folder else None,
        demo_pages=help_pages(settings, common["model"], DEMO_HELP),
        webhooks=_webhooks(settings, shop, terms),
        unsure=_unsure_replies(common["model"]),
        similarity=similarity_for(settings),
        tools=tools,
        instructions=instructions,
        **common,
    )


def help_folder(desk: Path) -> Path:
    return next((each for each in desk.iterdir() if each.name.lower() == "help"), desk / "help")


def _unsure_replies(model: Any) -> Sequence[str]:
    if not is_keyless(model):
        return ()
    from retinue.embedded.small_talk import GOT_NOWHERE  # An endpoint's user imports nothing of the embedded model.

    return GOT_NOWHERE


def _webhooks(settings: Settings, shop: OrderSystem, terms: Terms) -> Webhooks | None:
    if terms.webhook.url is None or isinstance(shop, ScratchShop):
        return None
    if not isinstance(shop, Shop):
        raise BuildError("webhook.url needs a shop in a database. An OrderSystem of your own is told by its change().")
    secret = settings.retinue_webhook_secret
    return Webhooks(shop, str(terms.webhook.url), secret.get_secret_value() if secret else None)
