"""Answers a question about the shop's terms by quoting the shop's own pages.

A plain function finds a section by its words, but cannot tell that "money back" asks for "Refunds". It only quotes, so
it cannot apply a rule to the customer's own order, and a section on the right subject may lack the detail asked for.
"""

import re
from collections.abc import Callable, Sequence
from typing import Annotated

from retinue.graphs.subagent import SubAgent
from retinue.graphs.support.arguments import described, read_examples
from retinue.graphs.support.help_pages import HelpPages, Section
from retinue.graphs.support.shortcuts import quote_at_once
from retinue.graphs.support.wording import TO_A_PERSON
from retinue.nodes.keyless.hints import whole_message
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.decorators import examples
from retinue.nodes.spec.result import Result, merge_results
from retinue.nodes.text.phrases import Phrase

SECTIONS_LISTED = 150

_INSTRUCTIONS = (
    "Call search_help with the customer's question, in the language of the shop's pages. Never answer from your own "
    "knowledge. If one of these sections is on the subject, pass its name too:"
)
_QUOTED = Phrase("From our help pages, “{name}”:\n{text}", "帮助页面“{name}”中写道：\n{text}")
_UNKNOWN = Phrase(
    "I do not know: I found no answer to that in the shop's help pages. Would you like a person to help?",
    "抱歉，我不知道：本店的帮助页面里没有找到这个问题的答案。需要人工客服帮您吗？",
)

_THEIR_OWN = re.compile(r"\b(?:my|our|i)\b|我|\d{4}", re.IGNORECASE)

Question = Annotated[str, described("The customer's question.", whole_message())]


def help_tool(pages: Callable[[], HelpPages]) -> Callable[..., Result]:
    """On the embedded model, the agents that write have it too, for a question that only sounds like a request."""

    @examples(*read_examples("search_help", "how_to"))
    def search_help(caller: Caller, question: Question) -> Result:
        """Quote the section of the shop's pages that answers a question."""
        return _quoted(caller, pages().find(question))

    return search_help


def or_from_pages(pages: HelpPages | None, caller: Caller, query: str, found: Result) -> Result:
    """The embedded model cannot tell "delivery time?" from a question about an order. So it gets both answers."""
    is_about_an_order = isinstance(found.data, dict) and {"order_id", "order_ids"} & found.data.keys()
    if pages is None or is_about_an_order or _THEIR_OWN.search(query) or not (section := pages.find(query)):
        return found
    quoted = _quoted(caller, section)
    return merge_results([quoted, found]) if found.status == "success" else quoted


def help_agent(pages: Callable[[], HelpPages], topics: Sequence[str] = (), *, keyless: bool = False) -> SubAgent:
    """`keyless` says that it runs on the embedded model, which cannot choose among the sections by name.

    That model is sent to this agent by the `topics` too, as if they were examples.
    """

    def search_or_open(caller: Caller, question: Question, section: str = "") -> Result:
        """Quote the section of the shop's pages that is named, or else the one that answers the question."""
        named = next((each for each in pages().sections() if each.name == section), None)
        return _quoted(caller, named or pages().find(f"{question} {section}"))

    search_or_open.__name__ = "search_help"

    def instructions(caller: Caller) -> str:
        names = list(dict.fromkeys(each.name for each in pages().sections()))
        return "\n- ".join([_INSTRUCTIONS, *names[:SECTIONS_LISTED]])

    return SubAgent(
        name="help_agent",
        description="Use for a general question about the shop, its terms or its goods, such as returns or delivery.",
        instructions=instructions,
        tools=[help_tool(pages) if keyless else search_or_open],
        examples=[*read_examples("search_help"), *topics],
        shortcut=None if keyless else lambda request: quote_at_once(pages().sections(), request),
    )


def _quoted(caller: Caller, section: Section | None) -> Result:
    if section is None:
        return Result.success(_UNKNOWN.say(caller.language), {"found": False}).offering(
            TO_A_PERSON.say(caller.language)
        )
    message = _QUOTED.say(caller.language, name=section.name, text="\n".join(section.paragraphs))
    return Result.success(message, {"found": True, "section": section.name, "file": section.file})
