"""Graph state. It holds messages and JSON only, so that a stored thread outlives a change of classes."""

from typing import Annotated, Any, Literal, NotRequired, TypeVar

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages
from typing_extensions import TypedDict

from retinue.nodes.spec.plan import Run
from retinue.nodes.text.language import Language

T = TypeVar("T")


def merged(old: dict[str, T], new: dict[str, T] | None) -> dict[str, T]:
    """Parallel calls each add their own entry. `None` starts afresh."""
    return {} if new is None else old | new


class Turn(TypedDict):
    id: str
    language: Language
    last_heard: str
    """The id of the last user message that the turn has taken in."""
    window_moved: bool


class Outcome(TypedDict):
    """How a call ended."""

    kind: Literal["value", "result", "fault", "halt"]
    """`value`: a plain tool's return. `result`: a `Result`, which may end the caller or be relayed.
    `fault`: the machinery failed, and the caller's model decides what follows. `halt`: a fault that ends the caller."""
    content: str
    evidence: list[str]
    seconds: float
    """Counted against the caller's time-out."""
    is_text: NotRequired[bool]
    """Of a `value`: the tool returned a string, so `content` is no JSON, however it looks. Older threads lack it."""


class Call(TypedDict):
    """One tool call of the current round, on its way through the `tools` node."""

    id: str
    """The id that the model knows."""
    key: str
    """Unique in the thread, which a provider's id is not."""
    name: str
    arguments: dict[str, Any]
    final: bool
    stage: Literal["new", "awaiting", "edited", "ready", "done"]
    description: NotRequired[str]
    idempotency_key: NotRequired[str]
    edited: NotRequired[bool]
    answer: NotRequired[str]
    """The user's answer to the question with which this step of a pipeline last ended."""
    guessed: NotRequired[list[str]]
    """The figures in a plain tool's arguments that nothing supports."""
    outcome: NotRequired[Outcome]


class Progress(TypedDict):
    """What one agent has used up in this turn, or in this call."""

    rounds: int
    seconds: float
    tokens: int
    seen: list[str]
    """A digest of each call together with its outcome."""
    repairs: list[str]
    found: list[str]
    """The evidence that a sub-agent's calls brought, which goes up with its result."""
    unreadable: dict[str, str]
    """Why a call in the model's last reply cannot be run, by its id."""
    incomplete: bool
    """A result that it was shown had been cut."""
    cut_off: bool
    """Its model's answer stopped at the provider's token limit."""
    stuck: bool


def new_progress() -> Progress:
    return Progress(
        rounds=0,
        seconds=0,
        tokens=0,
        seen=[],
        repairs=[],
        found=[],
        unreadable={},
        incomplete=False,
        cut_off=False,
        stuck=False,
    )


def paused_at(path: str) -> str:
    """Where in `memory` a pipeline keeps the run that waits for an answer."""
    return f"{path}/(paused)"


class Context(TypedDict, total=False):
    user_id: str
    """Who is asking. A thread belongs to its first user."""


class Conversation(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]


class State(Conversation):
    turn: Turn
    progress: Progress
    calls: Annotated[dict[str, Call], merged]
    memory: Annotated[dict[str, list[AnyMessage]], merged]
    """By the path of the sub-agent that remembers."""
    evidence: list[str]


class PipelineInput(Conversation):
    input: NotRequired[Any]


class PipelineOutput(Conversation):
    result: dict[str, Any]


class PipelineState(State):
    input: Any
    run: Run | None
    result: dict[str, Any]


class SubAgentState(State):
    arguments: dict[str, Any]
    inside: str
    """The key of the call that this sub-agent is answering."""
    draft: Outcome | None
    """An answer that `check` has yet to pass. Its kind is `value` where the model wrote it."""
    correction: list[AnyMessage]
    """A rejected answer and what was wrong with it: sent once, never remembered."""
    outcome: Outcome


class PipelineSubAgentState(SubAgentState):
    run: Run | None


class Job(TypedDict):
    """What `tools` sends to the node that does one call."""

    turn: Turn
    call: Call
    seconds_left: float
    arguments: NotRequired[dict[str, Any]]
    """Those of the sub-agent that makes the call."""
    memory: NotRequired[dict[str, list[AnyMessage]]]
    evidence: NotRequired[list[str]]


class Review(TypedDict):
    """What `tools` sends to `approval`."""

    turn: Turn
    calls: list[Call]
