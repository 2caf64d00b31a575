"""How many tokens of history an agent keeps: its `history_tokens`, as far as its model has room for them."""

from weakref import WeakKeyDictionary

from retinue.nodes.agents.agent import Agent, ModelAgent
from retinue.nodes.chat.model_forms import models_in
from retinue.nodes.history.tokens import tokens_in
from retinue.nodes.state import Progress
from retinue.nodes.text.language import estimate_tokens
from retinue.nodes.text.plain_json import dumps

_sizes: WeakKeyDictionary[Agent, int] = WeakKeyDictionary()


def window_size(agent: Agent, last: Progress | None = None) -> int | None:
    """`last` is the progress of the turn before. If its request overflowed, the window moves now, whatever its size."""
    limit = agent.limits.history_tokens
    if limit is None:
        return None
    if agent not in _sizes:
        _sizes[agent] = _within_context(agent, limit)
    return min(_sizes[agent], last["overflowed_at"] * 3 // 4) if last and "overflowed_at" in last else _sizes[agent]


def _within_context(agent: Agent, limit: int) -> int:
    """The default takes half of the room. The turn's own results and reply need the rest, and tokens are estimated."""
    if not isinstance(agent, ModelAgent) or agent.model is None or isinstance(agent.model, str):
        return limit
    known = [(model.profile or {}).get("max_input_tokens") for model in models_in(agent.model)]
    if not (context := min(filter(None, known), default=0)):  # A fallback must take the same request.
        return limit
    tools = [callee.signature.as_tool() for callee in agent.callees.values()]
    room = context - tokens_in([agent.prompt]) - estimate_tokens(dumps(tools))
    was_chosen = "history_tokens" in agent.limits.model_fields_set
    return max(1, limit if was_chosen and limit <= room else min(limit, room // 2))
