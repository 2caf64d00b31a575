"""Questions and answers as FAQ pages write them."""

import re

from retinue.nodes.text.language import estimate_tokens

LONGEST_QUESTION_TOKENS = 40

_ASKED = re.compile(r"(?:\d{1,3}[.)、]\s*)?(?:(?:Q(?:uestion|ues)?|问题?)\s?\d{0,3}\s?[:：]|Q\d{0,3}[.)、](?!\d))\s*")
_ANSWERED = re.compile(r"(?:A(?:nswer|ns)?|答案?|回答)\s?\d{0,3}\s?[:：]\s*|(?:Ans|A\d{1,3})\.\s+")
_NUMBERED = re.compile(r"\d{1,3}(?:[.)]\s|、)\s*")
_ASKS = re.compile(
    r".*[?？]|(?:(?:How|What|Where|When|Why) (?:do|does|can|is|are|will)|(?:Can|Do) (?:I|you)|(?:Is|Are) there) [^.!:]*"
    r"[^\W_]|(?:如何|怎[么样]|为什么)[^。！，：]*|[^。！：]*(?:怎么办|吗)"
)


def is_question(line: str) -> bool:
    if estimate_tokens(line) > LONGEST_QUESTION_TOKENS:
        return False
    return bool(_ASKED.match(line) or (_ASKS.fullmatch(line) and not (line[0].islower() or is_answer(line))))


def is_answer(line: str) -> bool:
    return bool(_ANSWERED.match(line))


def question_and_answer(paragraph: str) -> tuple[str, str]:
    """Without their marks, such as "Q1:" and "A:". Either may be empty."""
    first, _, rest = paragraph.strip().partition("\n")
    if _ASKED.match(first) and (end := _ANSWERED.search(first, 3) or re.search(r"(?<=[?？])(?=[^?？]+$)", first)):
        first, rest = first[: end.start()].strip(), f"{first[end.start() :]}\n{rest}"
    # The first line of a wrapped paragraph may only begin like a question.
    if is_question(first := first.strip()) and not (rest.strip()[:1].islower() and first[-1] not in "?？"):
        return without_mark(first), without_mark(rest.strip())
    return "", without_mark(paragraph.strip()) if is_answer(paragraph.strip()) else paragraph


def without_mark(text: str) -> str:
    mark = _ASKED.match(text) or _ANSWERED.match(text) or (is_question(text) and _NUMBERED.match(text))
    return text[mark.end() :] if mark else text
