"""The interface that every guard has, built in or a user's own."""

import inspect
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, Literal, Self, TypeAlias

from langchain_core.messages import AnyMessage

from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.result import Result

Hook = Literal["on_message", "before_call", "after_call", "after_round", "on_answer"]
HOOKS: tuple[Hook, ...] = ("on_message", "before_call", "after_call", "after_round", "on_answer")

Author = Literal["user", "model", "tool", "retinue"]


@dataclass(frozen=True)
class CallRequest:
    """A call to a tool or a sub-agent, at any depth."""

    caller: str
    """`supervisor`, or the sub-agent that makes the call."""
    tool: str
    arguments: dict[str, Any]
    user_id: str | None
    thread_id: str
    is_action: bool = False
    is_subagent: bool = field(default=False, compare=False)
    is_approved: bool = field(default=False, compare=False)
    """A person has approved or edited it, and the guards are being asked again before it runs."""
    preview: str | None = field(default=None, compare=False)
    """What the action's preview says that it will do."""
    vouched: frozenset[str] = field(default=frozenset(), compare=False)
    """The arguments whose figures need no evidence, since the preview accepted them or a person set them."""


@dataclass(frozen=True)
class GuardContext:
    """What a hook is told beside the text or the call that it judges."""

    caller: Caller
    """The user, the thread and the user's language."""
    agent: str
    """The name of the agent that is at work: `supervisor`, `pipeline` or a sub-agent's."""
    evidence: Sequence[str]
    """The figures that the user, the instructions and tools have given, in the form that `ungrounded` takes."""
    written_by: Author = "model"
    """Who wrote the text. `tool` includes sub-agents, and so a relayed reply. `retinue` is the engine's own wording."""
    messages: Sequence[AnyMessage] = ()
    """In `after_round` and `on_answer`: the agent's window of messages."""
    result: Result | None = None
    """In `after_call` and `on_answer`: the `Result` that the text belongs to. `None` where it is plain text."""
    draft: Result | None = None
    """In `on_answer`: the answer as it was before any guard changed it."""


@dataclass(frozen=True)
class Verdict:
    """A guard's or a policy's decision. Build one with the methods below."""

    decision: Literal["allow", "deny", "retry", "ask", "review", "truncate", "doubt"]
    reason: str = ""
    text: str = ""
    """What takes the place of the checked text, for `retry` and `truncate`."""
    warning: str = ""
    """Of a `doubt`: what is shown to whoever approves the call. Where nobody does, a `doubt` is a `retry`."""
    passed: str = ""
    """Of a grounding guard's `retry`: the answer's other figures, which stay evidence for its repair and after."""

    @classmethod
    def allow(cls) -> Self:
        return cls("allow")

    @classmethod
    def deny(cls, reason: str) -> Self:
        """Stop it. The reason may be shown to the user or a model, so it must not repeat what it withholds."""
        return cls("deny", reason)

    @classmethod
    def retry(cls, reason: str, *, otherwise: str = "") -> Self:
        """Tell the model the reason, and let it try once more. If that fails, its caller reads `otherwise`."""
        return cls("retry", reason, otherwise or reason)

    @classmethod
    def ask(cls, reason: str = "") -> Self:
        """The person in the conversation must approve the call. They are shown the reason."""
        return cls("ask", reason)

    @classmethod
    def review(cls, reason: str = "") -> Self:
        """Staff must approve the call."""
        return cls("review", reason)

    @classmethod
    def truncate(cls, text: str) -> Self:
        """A model reads `text` in the result's place. Unlike a returned string, it leaves the transcript the whole."""
        return cls("truncate", text=text)


Response: TypeAlias = "str | Result | Verdict | Awaitable[str | Result | Verdict | None] | None"


class Guard:
    """Checks or changes what passes between the user, models and tools. Define any of the hooks, sync or async.

    A hook returns `None` to pass, a string to replace the text, or a `Verdict`. One that raises or hangs denies.
    """

    inline = False
    """Set it where the hooks are quick and wait for nothing. They then run with no thread or deadline of their own."""

    by_sentence = False
    """Set it where the hooks can judge an answer's first sentences without the rest. A stream sends those early."""

    @property
    def name(self) -> str:
        """What the transcript calls it. Guards of one name share one repair."""
        return type(self).__name__

    def on_message(self, text: str, context: GuardContext) -> Response:
        """The user's words, before any model reads them."""
        return None

    def before_call(self, call: CallRequest, context: GuardContext) -> Response:
        """A call whose arguments fit its schema, before it runs or waits, and again once it is approved."""
        return None

    def after_call(self, call: CallRequest, text: str, context: GuardContext) -> Response:
        """A call's result as a model would read it, which for a `Result` is JSON."""
        return None

    def after_round(self, context: GuardContext) -> Response:
        """A round's results are in `context.messages`, and the model is about to be asked again. `deny` ends it."""
        return None

    def on_answer(self, text: str, context: GuardContext) -> Response:
        """The words of a sub-agent's answer, and every reply to the user, relayed ones too."""
        return None


class ReadsFigures(Guard):
    """A grounding guard. It runs inline unless a text is long, and its own reasons are no evidence."""

    name = "grounding"
    inline = True
    by_sentence = True


def has_hook(guard: Guard, hook: Hook) -> bool:
    return getattr(getattr(guard, hook), "__func__", None) is not getattr(Guard, hook)


def check_guards(guards: object) -> None:
    if not isinstance(guards, Sequence) or isinstance(guards, str):
        raise BuildError("guards must be a list, even of one.")
    for guard in guards:
        if isinstance(guard, type) and issubclass(guard, Guard):
            raise BuildError(f"guards takes instances. Pass {guard.__name__}(), with the brackets.")
        if not isinstance(guard, Guard):
            raise BuildError(f"{guard!r} is no guard. Subclass retinue.Guard, or pass a function as policy=.")
        if not any(has_hook(guard, hook) for hook in HOOKS):
            raise BuildError(f"The guard {guard.name} has no hook. Define one of: {', '.join(HOOKS)}.")
        _check_hooks(guard)


def _check_hooks(guard: Guard) -> None:
    """A misspelt hook would never run, and one with other parameters would deny everything."""
    for name in set(dir(guard)) - set(HOOKS):
        if meant := get_close_matches(name, HOOKS, n=1, cutoff=0.9):
            raise BuildError(f"The guard {guard.name} has {name}, which is no hook. Did you mean {meant[0]}?")
    for hook in HOOKS:
        parameters = list(inspect.signature(getattr(Guard, hook)).parameters)
        try:
            inspect.signature(getattr(guard, hook)).bind(*parameters[1:])
        except TypeError:
            raise BuildError(f"Write {guard.name}'s hook as: def {hook}({', '.join(parameters)})") from None
