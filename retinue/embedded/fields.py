"""A tool's parameters, sorted by how each can be found in a message."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from retinue.nodes.keyless.hints import FOUND_BY, LOOKS_LIKE, MEANINGS, SIGN, WHOLE_MESSAGE
from retinue.nodes.spec.signature import Writes
from retinue.nodes.text.language import HAN, estimate_tokens

Kind = Literal["message", "pattern", "number", "choice", "flag", "name", "clause", "found", "other"]

LONGEST_NAME_TOKENS = 4
_MESSAGE_NAMES = {"request", "query", "question", "text", "message", "task", "prompt", "content", "note", "input"}
_USE_WHEN = re.compile(r"^use (?:this |it )?(?:when|for|to|if) (?:the \w+ (?:asks|wants) (?:about |for |to )?)?", re.I)
_ID_NAME = re.compile(r"(?:^|_)(?:id|number|no|code|ref|reference|sku|isbn)s?$", re.I)
_ANY_ID = r"#?(?:[A-Za-z]+[_-]){0,4}[A-Za-z]{0,4}\d(?:[A-Za-z\d_-]{0,60}[A-Za-z\d])?"
_FORMATS = {
    "date": r"\d{4}-\d\d-\d\d",
    "time": r"\d\d:\d\d",
    "email": r"[A-Za-z\d._+-]{1,64}@[A-Za-z\d.-]{1,200}[A-Za-z]",
}
_NUMBER = re.compile(r"(?<![A-Za-z\d.#_-])-?\d{1,15}(?:,\d{3})*(?:\.\d+)?(?![\d_-])")
_SPELLED = {
    **{word: n for n, word in enumerate(("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 2)},
    **{word: n for n, word in enumerate("一二三四五六七八九十", 1)},
    "两": 2,
}
_NUMBER_WORD = re.compile(
    rf"(?<![\w-])(?:{'|'.join(word for word in _SPELLED if word.isascii())})\b(?![ -](?:hundred|thousand))"
    r"|(?<![一二三四五六七八九十百千万第周期])[一二三四五六七八九十两](?=[个天位人张份本台件次晚度])",
    re.IGNORECASE,
)
# A number that is plainly an amount, a measure or a part of a date is no id.
_MEASURED_BEFORE = re.compile(r"(?:[$€£¥￥]\s?|\d[.,/:-]|\b(?:size|since) |尺码|尺寸)$", re.I)
_IN_A_YEAR = re.compile(r"(?<=\bin )(?:19|20)\d\d", re.I)
_MEASURED_AFTER = re.compile(
    r"[./:-]\d|\s?(?:%|元|块|美元|天|年|月|小时|分钟|码|毫升|克|片|(?:dollars?|bucks|euros?|yuan|days?|hours?|minutes?|times"
    r"|pieces?|ml|cm|kg)\b)",
    re.I,
)


@dataclass(frozen=True)
class Found:
    value: Any
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    declared: dict[str, Any]
    required: bool

    @property
    def is_list(self) -> bool:
        return self.declared.get("type") == "array"

    @cached_property
    def schema(self) -> dict[str, Any]:
        """Of one value, without the list or the "or null" around it."""
        schema = self.declared.get("items", {}) if self.is_list else self.declared
        return next((each for each in schema.get("anyOf", ()) if each.get("type") != "null"), {}) | dict(schema)

    @cached_property
    def kind(self) -> Kind:
        of_type = self.schema.get("type", "string")
        if self.takes_whole_message:
            return "message"
        if self.found_by and LOOKS_LIKE not in self.schema:
            return "found"
        if of_type == "boolean":
            return "flag"
        if "enum" in self.schema or "const" in self.schema:
            return "choice"
        if of_type in ("integer", "number") and not _ID_NAME.search(self.name):
            return "number"
        if of_type not in ("string", "integer"):
            return "other"
        if self._pattern:
            return "pattern"
        if self.name in _MESSAGE_NAMES and not self.examples:
            return "message"
        return "clause" if any(estimate_tokens(each) > LONGEST_NAME_TOKENS for each in self.examples) else "name"

    @property
    def cue(self) -> str:
        """The word that people put before an id: "booking" for `booking_id`."""
        return self.name.split("_")[0].lower()

    @property
    def found_by(self) -> dict[str, Any] | None:
        return self.declared.get(FOUND_BY)

    @property
    def takes_whole_message(self) -> bool:
        return WHOLE_MESSAGE in self.declared

    def allows(self, value: Any) -> bool:
        return self.kind != "choice" or self.is_list or any(value == each for each, _ in self.sayings)

    @property
    def examples(self) -> list[str]:
        return [str(each) for each in self.schema.get("examples", ())]

    @cached_property
    def sayings(self) -> list[tuple[Any, list[str]]]:
        """Each value of a choice or a flag, with the ways in which it is said."""
        said = {each["value"]: each["said"] for each in self.schema.get(MEANINGS, ())}
        if self.kind == "flag":
            return list(said.items())
        values = self.schema.get("enum") or [self.schema.get("const")]
        return [(value, [str(value).replace("_", " "), *said.get(value, ())]) for value in values]

    def spelled_in(self, text: str) -> list[Found]:
        """The values that stand in the text letter for letter."""
        if self.kind == "pattern":
            assert self._pattern
            as_type = int if self.schema.get("type") == "integer" else str
            matches = [match for match in self._pattern.finditer(text) if match[0] and not _is_measured(text, match)]
            return [
                Found(as_type(match[0].lstrip("#") if as_type is int else match[0]), *match.span())
                for match in self._like_those_named(text, matches)
            ]
        if self.kind == "number":
            numbers = [(float(match[0].replace(",", "")), match) for match in _NUMBER.finditer(text)]
            numbers = numbers or [(float(_SPELLED[match[0].lower()]), match) for match in _NUMBER_WORD.finditer(text)]
            whole = self.schema["type"] == "integer"
            return [
                Found(int(n) if n.is_integer() else n, *m.span()) for n, m in numbers if n.is_integer() or not whole
            ]
        names = self.sayings if self.kind == "choice" else [(each, [each]) for each in self.examples]
        found = [
            Found(value, *match.span())
            for value, said in (names if self.kind in ("choice", "name") else ())
            for saying in said
            for match in re.finditer(_as_word(saying), text, re.IGNORECASE)
        ]
        return sorted(found, key=lambda each: (each.start, -each.end))

    def _like_those_named(self, text: str, matches: list[re.Match[str]]) -> list[re.Match[str]]:
        """Beside "booking 4410" or "#B4410", a bare number of another length is something else."""
        lengths = {
            sum(map(str.isdigit, match[0]))
            for match in matches
            if not match[0].isdigit()
            or text[max(0, match.start() - 24) : match.start()].lower().rstrip().endswith(self.cue)
        }
        return [match for match in matches if not lengths or sum(map(str.isdigit, match[0])) in lengths]

    @cached_property
    def _pattern(self) -> re.Pattern[str] | None:
        pattern = self.schema.get(LOOKS_LIKE) or self.schema.get("pattern")
        pattern = pattern or _FORMATS.get(self.schema.get("format", self.name))
        if not pattern and _ID_NAME.search(self.name):
            pattern = r"#?\d{1,18}" if self.schema.get("type") == "integer" else _ANY_ID
        if not pattern:
            return None
        flags, body = re.fullmatch(r"(\(\?[a-z]+\))?\^?(.*?)\$?", pattern, re.DOTALL).groups("")  # type: ignore[union-attr]
        # A match may not begin or end in the middle of a word or a number.
        return re.compile(rf"{flags}(?<!\d)(?!(?<=[A-Za-z])[A-Za-z])(?:{body})(?![A-Za-z\d@])")


def _is_measured(text: str, match: re.Match[str]) -> bool:
    before = text[max(0, match.start() - 8) : match.start()]
    is_measured = _MEASURED_BEFORE.search(before) or _MEASURED_AFTER.match(text, match.end())
    return match[0].isdigit() and bool(is_measured or _IN_A_YEAR.fullmatch(text, *match.span()))


def _as_word(saying: str) -> str:
    return re.escape(saying) if HAN.search(saying) else rf"(?<![A-Za-z\d]){re.escape(saying)}s?(?![A-Za-z\d])"


@dataclass(frozen=True, eq=False)
class Offer:
    """A tool or a sub-agent that the model may call."""

    name: str
    description: str
    examples: list[str]
    fields: list[Field]
    can_be_final: bool
    is_fallback: bool
    after: list[str]
    """The tools whose results it is given."""
    writes: Writes = "never"

    @classmethod
    def of(cls, function: dict[str, Any]) -> "Offer":
        parameters = function.get("parameters", {})
        properties = parameters.get("properties", {})
        fields = [Field(name, each, name in parameters.get("required", ())) for name, each in properties.items()]
        return cls(
            function["name"],
            function.get("description", ""),
            function.get("examples", []),
            [field for field in fields if field.name != "final"],
            "final" in properties,
            function.get("fallback", False),
            function.get("after", []),
            function.get("writes", "never"),
        )

    @property
    def names(self) -> set[str]:
        return {field.name for field in self.fields}

    @property
    def gist(self) -> str:
        """The description's first sentence, without the opening that every description has."""
        first_sentence = re.split(r"(?<=[.!?])\s|[。\n]", self.description.strip(), maxsplit=1)[0]
        return _USE_WHEN.sub("", first_sentence)

    def signs_in(self, text: str) -> list[re.Match[str]]:
        signs = {field.declared[SIGN] for field in self.fields if SIGN in field.declared}
        return [found for sign in signs if (found := re.search(sign, text, re.IGNORECASE))]

    def of_kind(self, *kinds: Kind) -> list[Field]:
        return [field for field in self.fields if field.kind in kinds]

    def ids_in(self, text: str) -> list[Found]:
        return [found for field in self.of_kind("pattern") for found in field.spelled_in(text)]
