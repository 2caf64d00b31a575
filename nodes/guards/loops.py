"""An agent that goes round in circles is stopped."""

from collections import Counter
from collections.abc import Sequence

REPEATS_ALLOWED = 3


def is_stuck(seen: Sequence[str], last_round: Sequence[str]) -> bool:
    """Every call of the last round has now given the same result three times. Polling that changes goes on."""
    counts = Counter(seen)
    return all(counts[call] >= REPEATS_ALLOWED for call in last_round)
