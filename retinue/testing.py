"""Test an application with no language model: a model that plays a script, and a fixed result for a sub-agent."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from pydantic import PrivateAttr

from retinue.nodes.spec.result import Result
from retinue.stand_ins import FixedResult, replace_subagent

__all__ = ["FixedResult", "Request", "ScriptedModel", "call", "replace_subagent"]

_NEW_ID = "(new)"


@dataclass(frozen=True)
class Request:
    """What the model was sent."""

    messages: list[BaseMessage]
    tools: list[dict[str, Any]] = field(default_factory=list)

    @property
    def last(self) -> str:
        return str(self.messages[-1].text)


Reply = str | Result | AIMessage | Sequence[AIMessage] | Exception
ScriptStep = Reply | Callable[[Request], Reply]


def call(tool: str, /, **arguments: Any) -> AIMessage:
    """A step that calls a tool. A list of these is one round of parallel calls."""
    return AIMessage("", tool_calls=[{"name": tool, "args": arguments, "id": _NEW_ID}])


class ScriptedModel(BaseChatModel):
    """Replies with its steps in order. A step is text, a `Result`, `call(...)`, an exception, or a function of the
    `Request` that returns one of those. With `repeat`, the last step serves every further request.

    Used in a `with` block, it fails on leaving if a step is unused or a request found none.
    """

    _steps: list[ScriptStep] = PrivateAttr()
    _repeat: bool = PrivateAttr()
    _requests: list[Request] = PrivateAttr(default_factory=list)
    _lock: threading.Lock = PrivateAttr(default_factory=threading.Lock)

    def __init__(self, *steps: ScriptStep, repeat: bool = False) -> None:
        super().__init__()
        self._steps, self._repeat = list(steps), repeat

    @property
    def requests(self) -> list[Request]:
        return self._requests

    def assert_done(self) -> None:
        """Needed beside the error at the request itself, which a sub-agent's guards turn into a failed result."""
        asked, scripted = len(self._requests), len(self._steps)
        if asked < scripted:
            raise AssertionError(f"Step {asked + 1} of {scripted} was never used: {self._steps[asked]!r}")
        if asked > scripted and not self._repeat:
            raise AssertionError(f"Request {scripted + 1} found no step: {self._requests[scripted].last!r}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None:
            self.assert_done()

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> Runnable[Any, AIMessage]:
        return self.bind(tools=list(tools))

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def _generate(self, messages: list[BaseMessage], *args: Any, **options: Any) -> ChatResult:
        request = Request(messages, options.get("tools", []))
        with self._lock:
            self._requests.append(request)
            index = min(len(self._requests), len(self._steps)) if self._repeat else len(self._requests)
        if not 0 < index <= len(self._steps):
            raise AssertionError(f"Request {index} found no step: {request.last!r}")
        step = self._steps[index - 1]
        message = _message(step(request) if callable(step) else step)
        # LangChain's own agents need an id on every call, and a new one each time that a step is played.
        message.tool_calls = [
            each | {"id": uuid4().hex} if each["id"] == _NEW_ID else each for each in message.tool_calls
        ]
        return ChatResult(generations=[ChatGeneration(message=message)])


def _message(reply: Reply) -> AIMessage:
    if isinstance(reply, Exception):
        raise reply
    if isinstance(reply, AIMessage):
        return reply.model_copy(deep=True)
    if isinstance(reply, str | Result):
        return AIMessage(reply if isinstance(reply, str) else reply.to_json())
    return AIMessage("", tool_calls=[each for message in reply for each in message.tool_calls])
