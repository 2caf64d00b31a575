"""What the words in a status column say about the money."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from retinue.graphs.platforms.platform import Platform

SEPARATORS = "[\\s_,，\u00a0\u3000-]+"


def plain(status: str) -> str:
    """As the patterns expect it: "Partially_Refunded" gives "partially refunded"."""
    return re.sub(SEPARATORS, " ", status.lower()).strip()


def patterns(platform: Platform | None, chosen: Mapping[str, str] | None = None) -> list[tuple[str, str]]:
    """Pairs of a pattern for a whole `plain` status and its state. The first that fits holds."""
    own = [(re.escape(plain(status)).replace("\\ ", " "), state) for status, state in (chosen or {}).items()]
    tables = (platform.statuses if platform else {}, _common())
    return own + [(f"(?:wc )?(?:{'|'.join(words)})", state) for table in tables for state, words in table.items()]


def state_of(status: str, platform: Platform | None) -> str | None:
    """`None` for words that are not known."""
    return next((state for pattern, state in patterns(platform) if re.fullmatch(pattern, plain(status))), None)


@cache
def _common() -> dict[str, list[str]]:
    return tomllib.loads(files("retinue.graphs.platforms").joinpath("statuses.toml").read_text(encoding="utf-8"))
