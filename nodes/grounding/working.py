"""Find the working that a text shows, such as `2 × $174 = $348`, and check it exactly."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from retinue.nodes.grounding.figures import CENT, NUMERIC, ONE, Figure
from retinue.nodes.grounding.stated import honest_range, is_small
from retinue.nodes.grounding.vocabulary import TIME_UNITS

_LONGEST = 80
_CONSTANTS = {number * ONE for number in (24, 30, 52, 60, 100, 360, 365, 1000, 1024)}
"""What units are converted by. As a factor or a divisor they need no evidence."""

_SIGN = re.compile(
    r"(?P<equals>[=≈]|\bequals?\b|等于)|(?P<plus>\+|\bplus\b|加上?)|(?P<minus>(?<![a-z])[-−–](?![a-z>])|\bminus\b|减去?)"
    r"|(?P<times>[×✕·]|\bx\b|(?<!\S)\*(?!\S)|^\*$|^\*(?=\()|(?<=\))\*(?!\*)|\btimes\b|\bmultiplied by\b|\bmal\b|乘以?)"
    r"|(?P<over>÷|/(?! ?[^\W\d])|\bdivided by\b|\bgeteilt durch\b|除以)|(?P<open>[(\[])|(?P<close>[)\]])"
    r"|(?P<stop>[|→—]|->|[,，、](?! ?$))",
    re.IGNORECASE,
)
_SYMBOLS = {"equals": "=", "plus": "+", "minus": "-", "times": "*", "over": "/", "open": "(", "close": ")", "stop": "|"}
_NO_SIGNS = re.compile(r"\*\*|\([^()]*[^\W\d][^()]*\)|(?<=\w)-(?=\w)|(?<=\d) ?\+ ?(?=[A-Z]+\d)")
"""Bold marks, a remark in brackets, a hyphen, and the plus between two ids."""
_IS = re.compile(
    r"[\s,，*]*(?:(?:each|per \w+|/\w+|which|that|nights?|days?) )?"
    r"(?:is|are|makes?|gives?|comes? to|totals?|ergibt|ergeben|sind|ist|macht|一?共计?|合计|是|为|得)"
    r"(?: about| approximately)?[\s*:]*",
    re.IGNORECASE,
)
_IS_AFTER_BRACKET = re.compile(rf"(?<=\)){_IS.pattern}$", re.IGNORECASE)
_TOTAL_OF = re.compile(r"\b(?:(?P<mean>average|mean)|sum|total) of $", re.IGNORECASE)
_OF = re.compile(r" (?:\w+ )?(?:of|on|von) (?:the |your )?")
_AND = re.compile(r",? (?:and )?")
_NOT_THE_WHOLE = re.compile(r"incl|extra|addition|after|before|was|plus|per\b|each|/[a-z]|含", re.IGNORECASE)


class Working(NamedTuple):
    result: Figure
    operands: list[Figure]
    """Those that need evidence for the result to have it."""
    is_right: bool
    is_exact: bool = False
    """It is right to the cent, and not only once rounded."""
    constants: Sequence[Figure] = ()


Token = Figure | str
"""A number, a sign, or `?` where words make it unsure that the signs around it are all the working."""


def workings(plain: str, statement: Sequence[Figure]) -> Iterator[Working]:
    """Yield the working in one statement. What cannot be read for certain is never called wrong."""
    numbers = [_as_factor(figure) or figure for figure in statement if figure.kind in NUMERIC or _as_factor(figure)]
    if 2 < len(numbers) <= _LONGEST:
        yield from _listed(plain, numbers)
        yield from _in_tokens(list(_tokens(plain, numbers)))


def _as_factor(figure: Figure) -> Figure | None:
    """The reader takes the `x2` of `$174 x2` for an identifier."""
    if figure.kind != "id" or not re.fullmatch(r"x\d\d?", figure.names[0]):
        return None
    return figure._replace(kind="number", value=int(figure.names[0][1:]) * ONE, start=figure.start + 1)


def _tokens(plain: str, numbers: Sequence[Figure]) -> Iterator[Token]:
    lead = re.search(r"(?:[+×*] ?)?[(\[ ]*$", plain[max(0, numbers[0].start - 8) : numbers[0].start].replace("**", ""))
    yield from _signs(lead[0] if lead else "")
    for left, right in zip(numbers, [*numbers[1:], None], strict=True):
        yield left
        gap = plain[left.end : right.start if right else left.end + 60].partition("\n")[0]
        gap = _NO_SIGNS.sub(" ", gap if len(gap) < 200 else f"{gap[:60]}|{gap[-60:]}")
        if right is None:
            yield from _signs(re.split(r"[.;!?](?:\s|$)", gap)[0])
        elif left.spelled[-1] in "xX" and left.kind == "measure":
            yield from ["*", *_signs(gap)]
        elif (left.kind == "percent" and _OF.fullmatch(gap)) or (right.kind == "percent" and gap.strip() == "的"):
            yield "*"
        elif left.kind != "money" and right.kind == "money" and re.fullmatch(r"[a-zä ]{0,20} (?:at|@|à|zu je) ", gap):
            yield "@"
        elif _IS.fullmatch(gap):
            yield "is"
        else:
            yield from _signs(_IS_AFTER_BRACKET.sub("=", gap))


def _signs(gap: str) -> list[str]:
    signs = [_SYMBOLS[match.lastgroup or ""] for match in _SIGN.finditer(gap)]
    if "|" in signs or not signs:
        return signs
    is_unsure = len(gap.split()) > 7 or (":" in gap and "-" in signs)
    return [*signs, "?"] if is_unsure and signs[-1] != "=" else signs


def _in_tokens(tokens: list[Token], before: Figure | None = None) -> Iterator[Working]:
    """`before` is the number that the tokens stand in brackets behind, as in `$348 (2 × $174)`."""
    kept: list[Token] = []
    index = 0
    while index < len(tokens):
        close = _closing(tokens, index) if tokens[index] == "(" else None
        last = kept[-1] if kept and isinstance(kept[-1], Figure) else None
        if close and (last or "=" in tokens[index:close]):  # A remark in brackets is no part of the working around it.
            yield from _in_tokens(tokens[index + 1 : close], last)
            index = close + 1
        else:
            kept.append(tokens[index])
            index += 1
    if before and "=" not in kept:
        remark = "".join(each.before[-12:] + each.after for each in kept if isinstance(each, Figure))
        is_sure = (
            before.kind == "money" and "-" not in kept and not _NOT_THE_WHOLE.search(before.after.partition("(")[0])
        )
        is_sure = is_sure and re.match(r"\**(?: total| in total)?\** ?[(\[]", before.after) is not None
        yield from _judged(kept, before, is_sure and not re.search("incl|extra|addition|was|含", remark))
    for index, token in enumerate(kept):
        if token in ("=", "is"):
            yield from _equation(kept[:index], kept[index + 1 :], is_sign=token == "=")


def _closing(tokens: Sequence[Token], start: int) -> int | None:
    depth = 0
    for index in range(start, len(tokens)):
        depth += (tokens[index] == "(") - (tokens[index] == ")")
        if not depth:
            return index
    return None


def _equation(before: list[Token], after: list[Token], *, is_sign: bool) -> Iterator[Working]:
    left, right = _run(before[::-1])[::-1], _run(after[1:] if after[:1] == ["-"] else after)
    numbers = [[token for token in side if isinstance(token, Figure)] for side in (left, right)]
    if not all(numbers):
        return
    if len(numbers[1]) == 1:
        is_sure = right[-1] not in ("+", "*") and (is_sign or "@" not in left)
        yield from _judged(left, numbers[1][0], is_sure)
    elif len(numbers[0]) == 1:
        # In `2 × 3 = 6 × $10 = $60`, the 6 is a result and an operand at once.
        yield from _judged(right, numbers[0][0], is_sign and "=" not in after and numbers[0][0].kind == "money")
    else:
        yield from _judged(left, numbers[1][0], is_sure=False)


def _run(tokens: Sequence[Token]) -> list[Token]:
    """The tokens up to the first that ends an expression."""
    run: list[Token] = []
    for token in tokens:
        if token in ("=", "is", "|") or (isinstance(token, Figure) and run and isinstance(run[-1], Figure)):
            break
        run.append(token)
    return run


def _judged(tokens: list[Token], result: Figure, is_sure: bool) -> Iterator[Working]:
    """A dash may be punctuation, as in `Option 1 - $105 + $102`, so the working may begin after one."""
    starts = [0, *(index + 1 for index, token in enumerate(tokens) if token == "?" or _is_dash(tokens, index))]
    wrong = None
    for start in starts:
        part = [token for token in tokens[start:] if token != "?"]
        numbers = [token for token in part if isinstance(token, Figure)]
        with suppress(_UnreadableError, ZeroDivisionError):
            if len(numbers) > 1:
                working = _compared(_value(part), result, _needing_evidence(part))
                if working.is_right:
                    yield working._replace(constants=[each for each in numbers if each not in working.operands])
                    return
                wrong = working if _is_comparable(numbers, result) else None
    if wrong and is_sure and "?" not in tokens:
        yield wrong


def _is_dash(tokens: Sequence[Token], index: int) -> bool:
    if tokens[index] != "-":
        return False
    last = tokens[index - 1] if index else None
    return not isinstance(last, Figure) or last.kind != "money"


def _is_comparable(numbers: Sequence[Figure], result: Figure) -> bool:
    """`1 hour + 30 minutes = 90 minutes` and `1 outbound + 1 return = 1 trip` are no mistakes."""
    every = [*numbers, result]
    if result.kind == "money":
        return any(each.kind == "money" or not is_small(each.value) for each in numbers)
    units = {re.sub(r"[\d.,\s]", "", each.spelled + each.after[:4]).lower()[:2] for each in every}
    converts = len({each.unit for each in every if each.unit in TIME_UNITS}) > 1 or len(units & {"mb", "gb", "tb"}) > 1
    return not converts and not all(each.kind != "money" and is_small(each.value) for each in every)


def _needing_evidence(tokens: Sequence[Token]) -> list[Figure]:
    return [
        token
        for index, token in enumerate(tokens)
        if isinstance(token, Figure)
        and not (token.kind != "money" and token.value in _CONSTANTS and index and tokens[index - 1] in ("*", "/"))
    ]


def _compared(value: Fraction, result: Figure, operands: list[Figure]) -> Working:
    """A percentage is the same whether or not the working multiplies by 100."""
    values = [abs(value) * ONE * scale for scale in ((100, 1) if result.kind == "percent" else (1,))]
    low, high = honest_range(result, exact=False)
    if result.value >= 10_000 * ONE and "=" in result.before[-6:]:  # After an equals sign, zeros are digits.
        low, high = result.value - result.step // 2, result.value + result.step // 2
    is_exact = any(abs(each - result.value) < min(CENT, result.step) for each in values)
    return Working(result, operands, is_exact or any(low <= each <= high for each in values), is_exact)


def _listed(plain: str, numbers: Sequence[Figure]) -> Iterator[Working]:
    """Working in words: "the average of 10, 20 and 60 is 30"."""
    for first, figure in enumerate(numbers):
        if cue := _TOTAL_OF.search(figure.before):
            gaps = [plain[a.end : b.start] for a, b in zip(numbers[first:], numbers[first + 1 :], strict=False)]
            length = next((index for index, gap in enumerate(gaps) if not _AND.fullmatch(gap)), 0)
            if length and (_IS.fullmatch(gaps[length]) or gaps[length].strip() == "="):
                operands = list(numbers[first : first + length + 1])
                total = Fraction(sum(each.value for each in operands), ONE)
                yield _compared(total / len(operands) if cue["mean"] else total, numbers[first + length + 1], operands)


class _UnreadableError(Exception):
    """The tokens are no whole expression."""


def _value(tokens: Sequence[Token]) -> Fraction:
    """A bracket that is never closed, or never opened, belongs to the sentence."""
    pending = list(reversed(tokens))
    while pending and pending[-1] == "(" and pending.count("(") > pending.count(")"):
        pending.pop()
    if len(pending) > 4 * _LONGEST:
        raise _UnreadableError
    value = _sum(pending, 0)
    if any(token != ")" for token in pending):
        raise _UnreadableError
    return value


def _sum(pending: list[Token], depth: int) -> Fraction:
    first = pending[-1] if pending else None
    total = _product(pending, depth)
    while pending and pending[-1] in ("+", "-"):
        sign = 1 if pending.pop() == "+" else -1
        head, length = pending[-1] if pending else None, len(pending)
        term = _product(pending, depth)
        # `$200 + 15%` adds 15% of the $200.
        is_share = _is_percent(head) and length - len(pending) == 1 and not _is_percent(first)
        total += sign * (total * term if is_share and (depth == 0 or total != 1) else term)
    return total


def _is_percent(token: Token | None) -> bool:
    return isinstance(token, Figure) and token.kind == "percent"


def _product(pending: list[Token], depth: int) -> Fraction:
    value = _factor(pending, depth)
    while pending and pending[-1] in ("*", "@", "/"):
        value = value / _factor(pending, depth) if pending.pop() == "/" else value * _factor(pending, depth)
    return value


def _factor(pending: list[Token], depth: int) -> Fraction:
    token = pending.pop() if pending and depth < 20 else None
    if isinstance(token, Figure):
        sign = -1 if re.match(r"\D+[-−]", token.spelled) else 1
        return Fraction(sign * token.value, ONE * (100 if token.kind == "percent" else 1))
    if token == "-":
        return -_factor(pending, depth + 1)
    if token == "(":
        value = _sum(pending, depth + 1)
        if pending and pending.pop() == ")":
            return value
    raise _UnreadableError
