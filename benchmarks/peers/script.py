"""What the scripted model answers. It knows no fact of the shop, so a right reply has passed through the tool."""

import json
import re
from itertools import takewhile

from benchmarks.peers import conversations, shop, support
from benchmarks.peers.team import Intent, order_in

WHICH_ORDER = "Which order do you mean?"
INTENTS = (*shop.INTENTS, *conversations.INTENTS)
_FIRST_SECTION = re.compile(r"^## .+\n(.+)", re.MULTILINE)

Calls = list[tuple[str, dict]]


def text_of(message: dict) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def agent_of(request: dict) -> str:
    """A single agent counts as the supervisor."""
    instructions = text_of(request["messages"][0])
    if shop.SUPERVISOR in instructions or support.INSTRUCTIONS in instructions:
        return "supervisor"
    specialists = (intent.specialist for intent in INTENTS if intent.specialist)
    return next((each.name for each in specialists if each.instructions in instructions), "supervisor")


def questions_in(request: dict) -> list[str]:
    return [text_of(message) for message in request["messages"] if message["role"] == "user"]


def answer(request: dict, *, relay: bool) -> str | Calls:
    """Words, or calls as names and arguments. Once the tools have run, the words are what they returned."""
    question, messages = questions_in(request)[-1], request["messages"]
    asked = [
        (intent, found) for line in question.splitlines() for intent in INTENTS if (found := intent.found_in(line))
    ]
    if not asked:
        return WHICH_ORDER
    intent, found = asked[0]
    if not intent.specialist:
        return conversations.WELCOME
    this_turn = [*takewhile(lambda message: message["role"] != "user", reversed(messages))][::-1]
    results = [text_of(message) for message in this_turn if message["role"] == "tool"]
    if _FIRST_SECTION.search(question):  # A tuned peer's code has made the search.
        results.insert(0, question)
    offered = {tool["function"]["name"]: tool["function"]["parameters"] for tool in request["tools"]}
    if intent.tools[0].__name__ not in offered:
        calls = (_delegation(*each, _order_meant(*each, messages), offered, relay) for each in asked)
        return "\n\n".join(map(_words, results)) or list(calls)
    if len(results) == len(intent.tools):
        return _words(results[-1])
    name, item = intent.tools[len(results)].__name__, found.groupdict().get("item")
    order = _order_of(item, results[-1]) if results else _order_meant(intent, found, messages)
    known = {"order_id": order, "query": item, "question": found[0], "reason": "no longer needed"}
    return [(name, {argument: known[argument] for argument in offered[name]["properties"]})]


def _words(result: str) -> str:
    if result.startswith("{"):
        return json.loads(result)["message"]
    return section[1] if (section := _FIRST_SECTION.search(result)) else result


def _order_of(item: str, listed: str) -> str:
    (order,) = (order["id"] for order in json.loads(listed) if order["item"] == item)
    return order


def _order_meant(intent: Intent, found: re.Match, messages: list[dict]) -> str | None:
    """A follow-up names none, so it is answered only by an agent that was shown the earlier turn."""
    if intent not in conversations.KINDS[conversations.FOLLOW_UP]:
        return order_in(found[0])
    if not (order := order_in("\n".join(map(text_of, messages[1:])))):
        raise LookupError("no order was named")
    return order


def _delegation(intent: Intent, found: re.Match, order: str | None, offered: dict, relay: bool) -> tuple[str, dict]:
    name, request = intent.specialist.name, found[0]
    if order and order not in request:
        request += f" (order {order})"
    if name not in offered:  # deepagents reaches every sub-agent through one tool.
        return "task", {"description": request, "subagent_type": name}
    properties = offered[name]["properties"]
    (words,) = properties.keys() - {"order_id", "final"}
    given = {"order_id": order} if order and "order_id" in properties else {words: request}
    return name, given | ({"final": True} if relay and "final" in properties else {})
