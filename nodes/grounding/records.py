"""Reduce a piece of evidence to its facts, nested as its records were, and spell those in a short form."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from retinue.nodes.grounding.codes import read_capitals, typed_codes
from retinue.nodes.grounding.figures import CENT, ONE, SMALL_COUNT, Figure, meaning_of, plain_text, read_figures
from retinue.nodes.grounding.layout import by_statement
from retinue.nodes.grounding.vocabulary import NEXT_DAY, Role, words_of

_COUNTED = re.compile(r" (?!(?:and|or|for|to|is|was|per|each|in|on|as|off|more|less|extra|back|pounds)\b)[a-z]", re.I)
"""What follows the 2 of "2 free bags", which is then no amount."""
_DEPTH = 12
_REPEATS = 12
"""Two items can cost the same, and both count towards a total. More repeats than this say nothing new."""


class Fact(NamedTuple):
    """A figure with no trace of its spelling."""

    kind: Literal["money", "number", "measure", "percent", "length", "id", "word", "date", "time"]
    """A `length` is that of a list. A `word` is in capitals, and may or may not be a code."""
    value: int = 0
    name: str = ""
    """An id, word, date or time itself. The unit of a measure. For money or a number, the key that held it."""


@dataclass
class Record:
    """A JSON object or list, or a sentence."""

    facts: list[Fact] = field(default_factory=list)
    parts: list["Record"] = field(default_factory=list)

    def add(self, part: "Record") -> None:
        if part.facts or part.parts:
            self.parts.append(part)


def read_record(text: str) -> Record:
    return _from_short_form(text) or _from_text(text, "", 0)


def short_form(record: Record) -> str:
    """Spell a record as text which reads back as the same record."""
    return " ".join([*map(_spelled, record.facts), *(f"{{ {short_form(part)} }}" for part in record.parts)])


def facts_of(figure: Figure, label: str = "") -> Iterator[Fact]:
    if figure.kind in ("id", "ending"):
        yield from (Fact("id", name=name) for name in figure.names)
    elif figure.kind in ("date", "time"):
        yield from (Fact(figure.kind, name=name) for name in figure.names)
        if figure.kind == "date" and figure.spelled.count("/") == 1 and len(figure.spelled) < 6:
            yield from (Fact("measure", int(part) * ONE) for part in figure.spelled.split("/"))
    elif figure.kind == "number" and figure.value <= SMALL_COUNT and _COUNTED.match(figure.after):
        yield Fact("measure", figure.value)
    elif figure.kind != "numbering":
        name = {"measure": figure.unit, "percent": ""}.get(figure.kind, label)
        # With no sign and no key, 15.25 is only taken for money.
        is_guess = figure.kind == "money" and not label and figure.spelled[0].isdigit() and figure.spelled[-1].isdigit()
        yield Fact(figure.kind, figure.value, "value" if is_guess else name)
        if figure.other is not None and (figure.kind == "money" or figure.step == ONE):
            yield Fact("number", figure.other)
        if figure.kind == "money" and figure.names:
            yield Fact("measure", figure.value // CENT * ONE)


def _from_text(text: str, key: str, depth: int) -> Record:
    if depth < _DEPTH and text.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return _from_json(json.loads(text, parse_int=_Number, parse_float=_Number), key, depth)
    role, unit = meaning_of(key)
    if (
        len(text) > 4
        and text.isascii()
        and text.isdigit()
        and role == "unknown"
        and key
        and not isinstance(text, _Number)
    ):
        role = "id"  # A tool puts a long number in quotes when it is no quantity.
    elif text.isdigit() and len(text) < 3 and role == "unknown" and key and not isinstance(text, _Number):
        role = "count"  # As in `"size": "9"`.
    read = _short_sentences if len(text) < 200 else _sentences
    sentences = read(text, role, unit, _label(key), isinstance(text, _Number))
    facts = [fact for sentence in sentences for fact in sentence]
    if len(sentences) < 2 or not _has_id(facts) or not any(fact.kind == "money" for fact in facts):
        return Record(_thinned(facts))
    # An id owns the amounts of its own sentence, and no others.
    return Record(parts=[Record(list(sentence)) for sentence in dict.fromkeys(sentences)])


class _Number(str):
    """A JSON number as it was written."""

    __slots__ = ()


def _sentences(text: str, role: Role, unit: str, label: str, is_number: bool) -> tuple[tuple[Fact, ...], ...]:
    plain = plain_text(text)
    # The reader takes a long run of digits for an id, unless a key stands before it.
    figures = list(read_figures(f'"":{text}' if is_number and role == "unknown" else text, role, unit))
    if is_number:
        return (tuple(fact for figure in figures for fact in facts_of(figure, label)),)
    capitals = list(read_capitals(plain, is_id=role == "id"))
    codes = [each for each in capitals if each.kind == "id"]
    sentences = [
        _thinned(fact for figure in statement for fact in facts_of(figure, label))
        for statement in by_statement(plain, sorted([*figures, *codes], key=lambda figure: figure.start))
    ]
    words = [each.names[0] for each in capitals if each.kind != "id"]
    rest = [Fact("word", name=word) for word in dict.fromkeys([*words, *([] if label else typed_codes(plain))])]
    if NEXT_DAY.search(plain):
        rest.append(Fact("measure", ONE, "days"))
    return tuple(tuple(facts) for facts in (*sentences, rest) if facts)


_short_sentences = lru_cache(maxsize=4096)(_sentences)


def _from_json(value: Any, key: str, depth: int) -> Record:
    if isinstance(value, str):
        return _from_text(value, key, depth + 1)
    if not isinstance(value, dict | list):
        return Record()
    if depth >= _DEPTH:
        return _from_text(json.dumps(value, ensure_ascii=False).replace('"', " "), "", depth)
    record, keyed = Record(), 0
    if isinstance(value, list):
        for item in value:
            part = _from_json(item, key, depth + 1)
            if isinstance(item, str) and not part.parts and len(part.facts) < 2:
                record.facts += part.facts
            else:
                record.add(part)
    fields = value if isinstance(value, dict) else {}
    for name, item in fields.items():
        named = [] if name.islower() and name.isalpha() else _in_key(name)
        part = _from_json(item, key if named else _key_within(key, name, fields), depth + 1)
        if named:
            keyed += 1
            record.add(Record(_thinned([*named, *part.facts]), part.parts))
        elif isinstance(item, list) or (_has_id(part.facts) and (isinstance(item, dict) or len(part.facts) > 1)):
            record.add(part)
        else:  # The fields of `"prices": {…}` belong to the record that holds it.
            record.facts += part.facts
            record.parts += part.parts
    if (length := len(value) if isinstance(value, list) else keyed) > 1:
        record.facts.append(Fact("length", length * ONE))
    return Record(_thinned(record.facts), record.parts)


@lru_cache(maxsize=4096)
def _in_key(key: str) -> list[Fact]:
    """The figures of a key that names its record, as `"W123"` does and `"address1"` does not."""
    if re.fullmatch(r"[A-Za-z_]+\d?(?:_[a-z_]+)?", key) and not re.fullmatch(r"[A-Z]{5,10}|[A-Z]{1,3}\d", key):
        return []
    role: Role = "id" if re.fullmatch(r"\d{3,}|[A-Z]+", key) else "unknown"
    return [fact for sentence in _sentences(key, role, "", "", False) for fact in sentence]


def _key_within(outer: str, key: str, fields: dict[str, Any]) -> str:
    """In `"prices": {"economy": 105}` and `"amount": {"value": 5}` it is the outer key that says what a number is."""
    role = meaning_of(outer)[0]
    if role in ("unknown", "id") or meaning_of(key)[0] != "unknown":
        return key
    is_table = all(isinstance(item, _Number) for item in fields.values())
    if key == "value" or (is_table and (role != "count" or re.search("seats|stock|count|quantit", outer))):
        return f"{key} {outer}"
    return key


@lru_cache(maxsize=1024)
def _label(key: str) -> str:
    return re.sub(r"\W+", "_", re.sub(r"\d", "", words_of(key)))[-32:].strip("_")


def _has_id(facts: Iterable[Fact]) -> bool:
    return any(fact.kind == "id" for fact in facts)


def _thinned(facts: Iterable[Fact]) -> list[Fact]:
    seen: Counter[Fact] = Counter()
    kept = []
    for fact in facts:
        seen[fact] += 1
        if seen[fact] <= (_REPEATS if fact.kind in ("money", "number") else 1):
            kept.append(fact)
    return kept


def _spelled(fact: Fact) -> str:
    kind, value, name = fact
    if kind == "id":
        return name if "@" in name or name.count(".") > 1 else f"#{name}"
    if kind in ("word", "date", "time"):
        return name.upper()
    whole, rest = divmod(value, ONE)
    decimals = f"{rest:09}".rstrip("0")
    # In prose, two decimals are read as money, and eight digits as an identifier.
    if kind == "number" and (len(decimals) == 2 or (whole >= 10**7 and not decimals)):
        decimals += "0"
    digits = f"{whole}.{decimals}" if decimals else str(whole)
    if kind in ("money", "number"):
        return f"{name}{'=' * bool(name)}{'$' * (kind == 'money')}{digits}"
    return digits + {"percent": "%", "length": "items"}.get(kind, name or "x")


_TOKEN = re.compile(
    r"(?:(?P<label>[^\W\d]+)=)?(?P<money>\$)?(?P<whole>\d{1,27})(?:\.(?P<decimals>\d{1,9}))?"
    r"(?P<unit>%|x|items|seconds|minutes|hours|days|weeks|months|years|points)?"
    r"|(?P<date>[12]\d{3}-[01]\d(?:-[0-3]\d)?|\d\d?月\d\d?日)|(?P<time>\d\d:\d\d(?::\d\d)?)|(?P<word>[A-Z]{5,10})"
    r"|#(?P<id>\+?[a-z\d][a-z\d_-]*(?:\.\d+)?)|(?P<bare_id>[a-z\d_.+*-]+@[a-z\d.-]+[a-z]|\d+(?:\.\d+){2,})"
)


@lru_cache(maxsize=8192)
def _fact_spelled(token: str) -> Fact | None:
    if not (match := _TOKEN.fullmatch(token)):
        return None
    if match["whole"]:
        value, unit = int(match["whole"]) * ONE + int((match["decimals"] or "").ljust(9, "0")), match["unit"]
        if unit in ("%", "items"):
            fact = Fact("percent" if unit == "%" else "length", value)
        elif unit:
            fact = Fact("measure", value, "" if unit == "x" else unit)
        else:
            fact = Fact("money" if match["money"] else "number", value, match["label"] or "")
    elif match["date"] or match["time"]:
        fact = Fact("date" if match["date"] else "time", name=token)
    else:
        fact = Fact("word" if match["word"] else "id", name=token.lstrip("#").lower())
    return fact if _spelled(fact) == token else None


def _from_short_form(text: str) -> Record | None:
    """Evidence is stored in the short form, which is far quicker to read than prose."""
    opened = [Record()]
    for token in text.split(" "):
        if token == "{" and len(opened) <= 2 * _DEPTH:
            opened.append(Record())
        elif token == "}" and len(opened) > 1:
            part = opened.pop()
            opened[-1].add(part)
        elif fact := _fact_spelled(token) if len(token) < 200 else _fact_spelled.__wrapped__(token):
            opened[-1].facts.append(fact)
        else:
            return None
    return opened[0] if len(opened) == 1 else None
