"""The patterns in `vocabulary.txt`."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files


@cache
def cue(*kinds: str) -> re.Pattern[str]:
    """Matches any word of these kinds."""
    return any_of(entry for kind in kinds for entry in read_sections()[kind])


def regions_in(text: str) -> set[int]:
    """A region's number is the same however it is spelled, in either language."""
    named = [match[0] for match in cue("regions").finditer(text)]
    return {number for name in named for number, region in enumerate(_regions()) if region.fullmatch(name)}


@cache
def _regions() -> list[re.Pattern[str]]:
    return [any_of([entry]) for entry in read_sections()["regions"]]


@cache
def read_sections(package: str = __package__) -> dict[str, list[str]]:
    """The entries of a package's `vocabulary.txt`, by kind."""
    text = (files(package) / "vocabulary.txt").read_text(encoding="utf-8")
    parts = re.split(r"^\[([a-z ]+)\]$", text, flags=re.MULTILINE)[1:]
    return {kind: entries.split() for kind, entries in zip(parts[::2], parts[1::2], strict=True)}


def any_of(entries: Iterable[str]) -> re.Pattern[str]:
    def plain_length(entry: str) -> int:
        return len(re.sub(r"\(\?<?[!=].*?\)", "", entry))

    ordered = [entry.replace("_", r"\s+") for entry in sorted(entries, key=plain_length, reverse=True)]
    # `re` tries each alternative at each place, so English words are grouped under their first letter.
    by_letter: dict[str, list[str]] = {}
    others: list[str] = []
    for entry in ordered:
        is_word = re.match("[a-z][^?*]", entry) and "|" not in re.sub(r"\(.*?\)", "", entry)
        (by_letter.setdefault(entry[0], []) if is_word else others).append(entry)
    groups = [f"(?={letter})(?:{'|'.join(words)})" for letter, words in by_letter.items()]
    either = rf"(?!\s)(?:{'|'.join([*others, *groups])})"
    # `\b` would not do: it sees no edge between a Latin letter and a Chinese character, and sees one at a hyphen.
    starts, ends = r"(?:(?<![a-z0-9'-])|(?![a-z]))", r"(?:(?![a-z0-9]|-[a-z])|(?<![a-z]))"
    return re.compile(f"{starts}(?:{either}){ends}", re.IGNORECASE)
