"""A document as paragraphs, each with the place where it stands."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from retinue.graphs.research.faq import is_answer, is_question, question_and_answer, without_mark
from retinue.graphs.research.vocabulary import cue
from retinue.graphs.research.words import noun_phrases, sentences
from retinue.nodes.text.language import estimate_tokens

LONGEST_PASSAGE = 1_200
LONGEST_HEADING_TOKENS = 24
BOLD_LEVEL, QUESTION_LEVEL, LABEL_LEVEL = 8, 9, 10
"""Below every heading that is marked as one."""
FULL_LINE = 0.75
CELL_BREAK = " | "
_BULLET = re.compile(r"(?:[-*]\s|[•·▪●◦\uf0b7]|\d{1,2}(?:[.)]\s|[、）])|[（(]\d{1,2}[)）])\s*")
_ENDED = re.compile(r"[.!?;。！？；][\"”’)）]?$")
_VERB = re.compile(
    r"^(?!Wh|How).* (?:is|are|was|were|has|have|will|can|[a-z]{3,}ed (?:to|by|in)) "
    r"|正在|持续|逐[步渐]|越来越|成为"
)
_LEAD_IN = re.compile(
    r"(?i)\b(?:we|you|is|are|be|has|have|can|will|includes?|following|follows)\b|[，。您]|我们|如下|以下|包括"
)
_LABELLED = re.compile(r"[^:：]{1,24}(?::\s|：)\s*\S")
_WRAP_IN_CHINESE = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef]) *\n *|\n *(?=[\u3000-\u9fff\uff00-\uffef])")
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff]"
)


class Block(NamedTuple):
    text: str
    level: int = 0
    """Of a heading, from 1. A paragraph has 0."""
    page: int | None = None


@dataclass(frozen=True)
class Passage:
    file: str
    page: int | None
    headings: tuple[str, ...]
    """Those above it, outermost first."""
    text: str


def tidy(text: str) -> str:
    return " ".join(_WRAP_IN_CHINESE.sub("", _INVISIBLE.sub("", text)).split())


def passages_of(file: str, blocks: Iterable[Block]) -> list[Passage]:
    passages: list[Passage] = []
    above: dict[int, str] = {}
    bare: Passage | None = None
    for written, level, page in _with_questions(blocks):
        if not (text := tidy(written)):
            continue
        if level and len(text) <= LONGEST_PASSAGE // 4:
            # A heading with nothing under it may itself be the statement.
            passages += [bare] if bare and level <= max(above) else []
            above = {outer: heading for outer, heading in above.items() if outer < level}
            bare = None if is_question(text) else Passage(file, page, tuple(above.values()), text)
            above[level] = text
        else:
            passages += [Passage(file, page, tuple(above.values()), part) for part in cut(text, LONGEST_PASSAGE)]
            bare = None
    return passages + ([bare] if bare else [])


def _with_questions(blocks: Iterable[Block]) -> Iterator[Block]:
    """A question heads its answer, however the page sets it."""
    for text, level, page in blocks:
        if 0 < level < BOLD_LEVEL:
            yield Block(without_mark(text.strip()), level, page)
        else:
            question, rest = question_and_answer(text)
            yield from (Block(question, QUESTION_LEVEL, page), Block(rest, 0 if question else level, page))


def table_blocks(rows: Sequence[Sequence[str]]) -> Iterator[Block]:
    """Each row as a statement that can be quoted alone, with its columns' names."""
    header, *body = [cells for row in rows if any(cells := [tidy(cell) for cell in row])] or [[]]
    if not body or (len(header) == 2 and re.search(r"\d[\d.,]*\s?[^\d\s年]", header[1])):  # Labels and values.
        yield from (Block(": ".join(filter(None, row))) for row in [header, *body])
        return
    for first, *others in body:
        names = [*header[1:], *[""] * len(others)]
        cells = [f"{name}: {cell}" if name else cell for name, cell in zip(names, others, strict=False) if cell]
        yield Block(CELL_BREAK.join([first, *cells]))


def plain_blocks(
    pages: Sequence[tuple[int | None, str]], *, titled: bool = False, is_set_off: Callable[[str], bool] = bool
) -> Iterator[Block]:
    """Headings and paragraphs of text that has only line breaks to show them.

    A `titled` one has its title already. `is_set_off` rules out a line that only its wording makes a heading.
    """
    level, in_answer = 2 if titled else 1, False
    for page, text in pages:
        paragraphs = list(_unwrapped([line.strip() for line in text.splitlines()]))
        for before, paragraph, following in zip(["", *paragraphs], paragraphs, [*paragraphs[1:], ""], strict=False):
            is_asked = bool(question_and_answer(paragraph)[0])
            # An answer's short lines are a list, until one of them ends a sentence.
            in_answer = (
                is_asked or is_answer(paragraph) or is_question(before) or (in_answer and not _ENDED.search(before))
            )
            if is_lead_in(paragraph) or (in_answer and is_label(paragraph) and not is_asked):
                yield Block(paragraph, LABEL_LEVEL, page)
            elif (
                not in_answer
                and _is_heading(paragraph)
                and (level == 1 or following)
                and (is_label(paragraph) or is_set_off(paragraph))
            ):
                # "Risks" belongs under the name before it, while "Market trends" begins a new part.
                is_aspect = cue("product", "price", "risk", "strength").search(paragraph) and not noun_phrases(
                    paragraph
                )
                is_minor = level > 1 and bool(is_aspect) and not cue("market", "trend").search(paragraph)
                yield Block(paragraph, level + is_minor, page)
            else:
                yield Block(paragraph[bullet.end() :] if (bullet := _BULLET.match(paragraph)) else paragraph, 0, page)
            level = 2


def paragraph_block(text: str, *, is_bold: bool) -> Block:
    if is_bold and not re.search(r"[$€£¥%。]|\.(?!\s?\w)|\d\s?[亿万元]", text) and not is_lead_in(text.strip()):
        return Block(text, BOLD_LEVEL)
    return Block(text, LABEL_LEVEL if is_label(text.strip()) else 0)


def is_label(text: str) -> bool:
    """A line such as "Key trends:" heads what follows."""
    return text.endswith((":", "：")) and estimate_tokens(text) <= LONGEST_HEADING_TOKENS


def is_lead_in(text: str) -> bool:
    """A label that is the start of a sentence, such as "Items must be:"."""
    return is_label(text) and bool(_LEAD_IN.search(text))


def _is_heading(line: str) -> bool:
    is_item = _BULLET.match(line) and not line[0].isdigit()
    has_figure = re.search(r"[$€£¥%]|\d\s?(?:[亿万元]|[mb]illion)", line)
    # A PDF's list items often lose their bullets, but they have verbs.
    is_short = estimate_tokens(line) <= LONGEST_HEADING_TOKENS and not _VERB.search(line)
    return is_label(line) or (is_short and not (is_item or has_figure or _ENDED.search(line) or "，" in line))


def _unwrapped(lines: list[str]) -> Iterator[str]:
    full = max(FULL_LINE * max(map(estimate_tokens, lines), default=0), 12)
    held: list[str] = []
    for line in lines:
        if line and not any(map(str.isalnum, line)):  # An underline or a rule.
            line = ""
        runs_on = held and (estimate_tokens(held[-1]) >= full or line[:1].islower() or held[-1].endswith((",", "，")))
        starts_anew = _BULLET.match(line) or (_LABELLED.match(line) and line[0].isupper())
        starts_anew = starts_anew or is_answer(line) or (is_question(line) and not "".join(held)[-1:].islower())
        if held and (not line or starts_anew or not runs_on or (_ENDED.search(held[-1]) and _is_heading(line))):
            yield "\n".join(held)
            held = []
        held += [line] if line else []
    if held:
        yield "\n".join(held)


def cut(text: str, longest: int) -> Iterator[str]:
    """A long paragraph is cut between sentences, and an endless sentence between words."""
    if len(text) <= longest:
        yield text
        return
    part = ""
    for sentence in sentences(text):
        for piece in re.findall(rf".{{1,{LONGEST_PASSAGE}}}(?:$|[\s，；])|.{{1,{LONGEST_PASSAGE}}}", sentence):
            if part and len(part) + len(piece) > longest:
                yield tidy(part)
                part = ""
            part += f"{piece}\n"
    yield tidy(part)
