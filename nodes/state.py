"""Graph state. It holds messages and JSON only, so that a stored thread outlives a change of classes."""

from typing import Annotated, Any, Literal, NotRequired, TypeVar

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages
from typing_extensions import TypedDict

from retinue.nodes.text.language import Language

T = TypeVar("T")


def merged(old: dict[str, T], new: dict[str, T] | None) -> dict[str, T]:
    """The reducer that lets parallel calls each write their own entry. `None` empties the dictionary."""
    return {} if new is None else old | new


class Turn(TypedDict):
    """One message from the user and all the work on it, up to the reply. An approval pauses a turn."""

    id: str
    language: Language
    last_heard: str
    """The id of the last user message that the turn has taken in."""
    window_moved: bool
    """Older turns have been dropped from `messages`, so the supervisor needs `recall`."""
    spoken: NotRequired[str]
    """The code of the language that the user writes in, once known. `language` is the one that code answers in."""
    number: NotRequired[int]
    """Counts up in a stored thread, and so goes back when an earlier checkpoint is replayed."""


class Outcome(TypedDict):
    """How a call ended."""

    kind: Literal["value", "result", "fault", "halt"]
    """`value`: anything other than a `Result`, as a plain tool returned it or a model wrote it. See `returned`.
    `result`: a `Result`. A tool's ends its sub-agent, and a sub-agent's may be relayed. See `answer`.
    `fault`: the call was refused or broke, and the calling model decides what follows. See `fault`.
    `halt`: a fault that also ends the calling sub-agent, such as a time-out."""
    content: str
    """The text that a model is shown."""
    evidence: list[str]
    seconds: float
    """Counted against the calling sub-agent's deadline."""
    is_text: NotRequired[bool]
    """Of a `value`: the tool returned a string, so `content` is not JSON even if it looks like it."""
    repair_failed: NotRequired[bool]
    """Of a `halt`: a guard refused the call again after the model's repair, which ends a supervisor's turn too."""
    notice: NotRequired[str]
    """Of an action that failed: what the user is told, where `content` was written for a model."""
    artifact: NotRequired[str]
    """What a LangChain tool returned for the application and not for a model, as JSON."""


class Call(TypedDict):
    """One tool call of the current round. A round is all the calls that a model asked for in one message."""

    id: str
    """The id that the model knows."""
    key: str
    """Unique in the thread, which a provider's id is not. A nested call's key extends its parent's after a slash."""
    name: str
    arguments: dict[str, Any]
    final: bool
    """The model asked for this sub-agent's answer to be relayed: passed on word for word, with no model call."""
    direct: NotRequired[bool]
    """Its tool has `return_direct`, so plain text is relayed too."""
    stage: Literal["new", "awaiting", "approved", "edited", "ready", "done"]
    """The gate makes a `new`, `approved` or `edited` call `ready`, `awaiting` or `done`. Running it makes it `done`."""
    preview: NotRequired[str]
    description: NotRequired[str]
    """What an approver reads: the preview, and the reasons for asking."""
    approved: NotRequired[str]
    """The description that the user said yes to."""
    review: NotRequired[str]
    """The id of the review that is being decided."""
    reviewed: NotRequired[str]
    """The description that staff said yes to."""
    in_doubt: NotRequired[bool]
    """It started before a crash, and may have taken effect."""
    idempotency_key: NotRequired[str]
    edited: NotRequired[bool]
    evidence: NotRequired[list[str]]
    """The figures in the reasons of the guards that asked for approval or review."""
    answer: NotRequired[str]
    """In a pipeline: the user's answer to the question that this step asked in the last turn."""
    outcome: NotRequired[Outcome]


class Progress(TypedDict):
    """What one agent has used up: the supervisor in this turn, or a sub-agent in this call."""

    rounds: int
    seconds: float
    tokens: int
    repairs: list[str]
    """The guards that have had their one repair."""
    found: list[str]
    """The evidence that a sub-agent's calls brought, which goes to its caller with its result."""
    unreadable: dict[str, str]
    """Why a call in the model's last message cannot be run, by its id."""
    incomplete: bool
    """A result that it was shown had been truncated."""
    cut_off: bool
    """Its model's answer stopped at the provider's token limit."""
    prompted: NotRequired[list[str]]
    """The figures that middleware has put into its model's requests. They are evidence."""
    filtered: NotRequired[list[str]]
    """The keys of the messages that its provider's content filter rejects. They pass from turn to turn."""
    has_acted: NotRequired[bool]
    """It has called something that can act, so the reply may need a notice."""
    instructions: NotRequired[str | list[Any]]
    """What its instructions gave, if they are a function."""
    overflowed_at: NotRequired[int]
    """The tokens of history in a request that was too long for the model."""
    shortcut_is_due: NotRequired[bool]
    """Its shortcut is asked before its model is."""


def new_progress() -> Progress:
    return Progress(rounds=0, seconds=0, tokens=0, repairs=[], found=[], unreadable={}, incomplete=False, cut_off=False)


class Context(TypedDict, total=False):
    """LangGraph's run-time context, which Studio shows as a form."""

    user_id: str
    """Who is asking. A thread belongs to its first user."""


class Conversation(TypedDict):
    """A supervisor's input and output."""

    messages: Annotated[list[AnyMessage], add_messages]


class State(Conversation):
    """What the supervisor and every sub-agent have."""

    turn: Turn
    progress: Progress
    calls: Annotated[dict[str, Call], merged]
    """The round that is under way, by call id. It is empty between rounds."""
    memory: Annotated[dict[str, list[AnyMessage]], merged]
    """The earlier messages of each sub-agent that has `memory=True`, by its path."""
    evidence: list[str]
    """The figures that the user and tools have given, which the grounding guards check answers against."""
    correction: list[AnyMessage]
    """A rejected answer and what was wrong with it. The model is sent them once, and they never join `messages`."""
    heard: dict[str, str]
    """The fingerprint of each user message in the window, with that of the one sent if a guard changed it."""
    attachments: list[dict[str, Any]]
    """The images and files of this turn, where a sub-agent below takes them."""


class SubAgentState(State):
    arguments: dict[str, Any]
    inside: str
    """The key of the call that this sub-agent is answering."""
    draft: Outcome | None
    """An answer that `check` has yet to pass. Its kind is `value` where the model wrote it."""
    outcome: Outcome
    """The answer that its caller gets."""


class Job(TypedDict):
    """What `tools` sends to the node that runs one call."""

    turn: Turn
    call: Call
    seconds_left: float
    arguments: NotRequired[dict[str, Any]]
    """For a plain tool: those of the sub-agent that calls it."""
    is_relayed: NotRequired[bool]
    """It is `final` and alone in its round, so its answer is meant to be its caller's whole answer."""
    memory: NotRequired[dict[str, list[AnyMessage]]]
    attachments: NotRequired[list[dict[str, Any]]]
    evidence: NotRequired[list[str]]


class ApprovalJob(TypedDict):
    """What `tools` sends to `approval`."""

    turn: Turn
    calls: list[Call]
    evidence: NotRequired[list[str]]
