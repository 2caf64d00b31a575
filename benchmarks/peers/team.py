"""What a desk is made of, in no framework's terms. Each peer's environment imports this, so it needs no library."""

import re
from collections.abc import Callable
from dataclasses import dataclass

Tool = Callable[..., str]
ONLY_WITHOUT_AN_ID = "The task, if there is no order_id."
"""Describes the words that a shortcut by id would not read, so that the model need not write them."""


def for_the_model(tool: Tool) -> Tool:
    """It returns material that a model must read. Any other tool returns a reply, worded for the customer."""
    tool.for_the_model = True
    return tool


def approved(tool: Tool) -> Tool:
    tool.approved = True
    return tool


def gives_reply(tool: Tool) -> bool:
    return not hasattr(tool, "for_the_model")


def needs_approval(tool: Tool) -> bool:
    return hasattr(tool, "approved")


def order_in(text: str) -> str | None:
    """The last that is named, in words or as an argument."""
    return next(reversed(re.findall(r'(?i)order(?: |_id": ?")(\d+)', text)), None)


@dataclass(frozen=True)
class Specialist:
    name: str
    description: str
    instructions: str
    tools: tuple[Tool, ...]
    by_id: Tool | None = None
    """The call that an order's id settles."""
    by_request: Tool | None = None
    """The call that always comes first, with the request as its `question`."""

    @property
    def needs_approval(self) -> bool:
        return any(map(needs_approval, self.tools))

    def first_call(self, request: str, order_id: str | None) -> tuple[Tool, dict] | None:
        if self.by_id and order_id:
            return self.by_id, {"order_id": order_id}
        return (self.by_request, {"question": request}) if self.by_request else None

    def shortcut(self, request: str, order_id: str | None = None) -> tuple[str | None, str]:
        """For a tuned peer: the reply if the first call gives one, and otherwise what the sub-agent's model is sent."""
        if not (call := self.first_call(request, order_id)):
            return None, request
        tool, arguments = call
        result = tool(**arguments)
        return (result, request) if gives_reply(tool) else (None, f"{request}\n\n{result}")


@dataclass(frozen=True)
class Team:
    instructions: str
    specialists: tuple[Specialist, ...]

    @property
    def as_one(self) -> Specialist:
        """A single agent, with everyone's instructions and tools."""
        instructions = "\n\n".join([self.instructions, *(each.instructions for each in self.specialists)])
        tools = dict.fromkeys(tool for each in self.specialists for tool in each.tools)
        return Specialist("agent", "", instructions, tuple(tools))


@dataclass(frozen=True)
class Intent:
    """One thing that a customer says, and the tools that answer it, in order."""

    words: str
    """With `{order}` or `{item}` where one is named."""
    specialist: Specialist | None = None
    tools: tuple[Tool, ...] = ()

    def found_in(self, text: str) -> re.Match | None:
        pattern = re.escape(self.words).replace(r"\{order\}", r"\d+").replace(r"\{item\}", "(?P<item>[a-z ]+)")
        return re.search(pattern, text)
