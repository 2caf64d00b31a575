"""The application's vocabulary, extended with the kinds of words in this package's `vocabulary.txt`."""

import re
from functools import cache

from retinue.graphs.research import vocabulary


@cache
def cue(*kinds: str) -> re.Pattern[str]:
    """Matches any word of these kinds."""
    sections = vocabulary.read_sections() | vocabulary.read_sections(__package__)
    return vocabulary.any_of(entry for kind in kinds for entry in sections[kind])
