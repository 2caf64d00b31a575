"""The engine's sentences in languages other than English and Chinese. They are fixed text: no model words a notice."""

from functools import cache
from importlib.resources import files

from retinue.nodes.text.language import Language


def translated(english: str, language: Language) -> str:
    """A sentence that has no translation stays English."""
    return english if language == "en" else translations().get(english, {}).get(language, english)


@cache
def translations() -> dict[str, dict[str, str]]:
    """By the English sentence, then by language."""
    _, *blocks = files(__package__).joinpath("translations.txt").read_text("utf-8").strip().split("\n\n")
    entries = [dict(line.split("|", 1) for line in block.splitlines()) for block in blocks]
    return {entry["en"]: entry for entry in entries}
