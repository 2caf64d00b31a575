"""What the turns that are shown add up to."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from retinue.checkpoints.transcripts import Usage
from retinue.nodes.cost.budget import STATE_IT, dollars
from retinue.nodes.runtime.records import Event
from retinue.trace.tree import Turn, counted, shares


class AgentCost(NamedTuple):
    agent: str
    usage: Usage
    model_seconds: float


class Totals:
    def __init__(self, turns: Sequence[Turn]) -> None:
        events = [event for turn in turns for event in turn.events]
        self.usage = Usage.of(events)
        self.shown = counted(len(turns), "turn")
        if turns and turns[0].number > 1:
            self.shown = f"the last {len(turns):,} of {turns[-1].number:,} turns"
        self._kinds = Counter(event.type for event in events)
        self._guards = Counter(event.data["guard"] for event in events if event.type == "guard")
        model_calls: defaultdict[str, list[Event]] = defaultdict(list)
        for event in events:
            if event.type == "model":
                model_calls[event.agent].append(event)
        self.has_prices = any(event.data.get("cost") for event in events if event.type == "model")
        self._unpriced = Usage.of(event for event in events if "cost" not in event.data).models
        costs = [AgentCost(name, Usage.of(own), sum(each.seconds for each in own)) for name, own in model_calls.items()]
        self.by_agent = sorted(costs, key=lambda cost: -cost.usage.total_tokens)

    @property
    def summary(self) -> str:
        usage, about = self.usage, "about " if self.usage.estimated else ""
        tokens = f"{about}{counted(usage.total_tokens, 'token')}{shares(usage)}"
        cost = "cost unknown" if usage.cost is None else f"{about}{dollars(usage.cost)}"
        parts = [self.shown, counted(usage.model_calls, "model call"), tokens]
        parts += [counted(self._kinds["cache"], "cache hit")] if self._kinds["cache"] else []
        parts += [counted(self._kinds["error"], "error")] if self._kinds["error"] else []
        return ", ".join([*parts, cost])

    @property
    def missing_prices(self) -> str:
        """Empty where none is, and for calls that were stored with no model's name."""
        return f"No price was known for {', '.join(self._unpriced)}. {STATE_IT}" if self._unpriced else ""

    @property
    def verdicts(self) -> str:
        """Guards record only what they stop or change, so silence is a pass."""
        if not self._guards:
            return "No guard objected."
        listed = ", ".join(f"{guard} ({count:,})" for guard, count in self._guards.most_common())
        return f"Guards that stepped in: {listed}. No other objected."
