"""A thread as HTML that needs no script and no network."""

from collections.abc import Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from retinue.inert import inert
from retinue.nodes.cost.budget import dollars
from retinue.trace.clock import duration
from retinue.trace.totals import Totals
from retinue.trace.tree import Turn, counted, price, shares

LONGEST_TEXT = 20_000
OPEN_TURNS = 5


def page(thread: str, turns: Sequence[Turn]) -> str:
    return _render("page.html.jinja", thread, turns)


def fragment(thread: str, turns: Sequence[Turn]) -> str:
    """One element, whose styles reach nothing outside it."""
    return _render("trace.html.jinja", thread, turns)


def _render(template: str, thread: str, turns: Sequence[Turn]) -> str:
    values = {"thread": thread, "turns": turns, "totals": Totals(turns), "open_turns": OPEN_TURNS}
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("retinue.trace", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"text": _text, "duration": duration, "thousands": "{:,}".format, "percent": "{:.2%}".format}
    templates.filters |= {"dollars": dollars, "price": price, "shares": shares}
    return templates


def _text(text: str) -> str:
    rest = len(text) - LONGEST_TEXT
    return inert(text[:LONGEST_TEXT]) + (f"… ({counted(rest, 'more character')})" if rest > 0 else "")
