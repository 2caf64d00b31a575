"""LangGraph takes a thread's latest checkpoint to be the one with the greatest id, and makes ids from the clock."""

from langgraph.checkpoint.base import id as ids


def catch_up(checkpoint_id: str) -> None:
    """Make every later id greater than this one, or a machine whose clock is behind would write turns into the past."""
    try:
        made = ids.UUID(checkpoint_id)
    except ValueError:
        return
    if made.version == 6 and (ticks := made.time) > (ids._last_v6_timestamp or 0):
        ids._last_v6_timestamp = ticks  # type: ignore[assignment]
