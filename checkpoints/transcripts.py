"""Read a thread's record."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from retinue.nodes.cost.budget import total_cost
from retinue.nodes.runtime.records import Event, Records
from retinue.nodes.spec.errors import InputError


@dataclass(frozen=True)
class Usage:
    total_tokens: int
    input_tokens: int
    output_tokens: int
    model_calls: int
    by_agent: dict[str, int]
    """Total tokens, by the name of the agent whose model used them."""
    calls_by_agent: dict[str, int]
    estimated: bool
    """A reply came with no usage, so its tokens were estimated from the text."""
    cost: float | None = None
    """In US dollars. `None` where the price of any of the calls is unknown."""
    cached_tokens: int = 0
    """The part of `input_tokens` that the provider read from its prompt cache."""
    reasoning_tokens: int = 0
    """The part of `output_tokens` that the model spent on reasoning."""
    models: list[str] = field(default_factory=list)
    """The names of the models that answered, in the order of their first calls."""

    @classmethod
    def of(cls, events: Iterable[Event]) -> Self:
        calls = [event for event in events if event.type == "model"]
        by_agent: Counter[str] = Counter()
        for call in calls:
            by_agent[call.agent] += call.tokens
        return cls(
            total_tokens=by_agent.total(),
            input_tokens=sum(call.data["input"] for call in calls),
            output_tokens=sum(call.data["output"] for call in calls),
            model_calls=len(calls),
            by_agent=dict(by_agent),
            calls_by_agent=dict(Counter(call.agent for call in calls)),
            estimated=any(call.data.get("estimated") for call in calls),
            cost=total_cost(calls),
            cached_tokens=sum(call.data.get("cached", 0) for call in calls),
            reasoning_tokens=sum(call.data.get("reasoning", 0) for call in calls),
            models=list(dict.fromkeys(call.data["model"] for call in calls if "model" in call.data)),
        )


def transcript(graph: Any, thread_id: str) -> list[Event]:
    """Every event of the thread in order, inner steps too. An unknown thread has none."""
    return _records(graph).events(str(thread_id))


def usage(graph: Any, thread_id: str) -> Usage:
    """What the thread's model calls have used, as the provider reported it, and what that costs."""
    return Usage.of(_records(graph).events(str(thread_id), types=("model",)))


def _records(graph: Any) -> Records:
    records: Records | None = getattr(graph, "records", None)
    if records is None:
        raise InputError("This graph keeps no transcript. Pass one that supervisor() or load() returned.")
    return records
