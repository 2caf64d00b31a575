"""Hold a model's own prose to the claims that code has verified."""

import re
from collections.abc import Iterator, Mapping, Sequence

from retinue.graphs.research.claims import Claim, Place
from retinue.graphs.research.confidence import overall
from retinue.graphs.research.verification import misspelled
from retinue.graphs.research.wording import LEVELS
from retinue.graphs.research.words import YEAR
from retinue.nodes.grounding.figures import SMALL_COUNT, Figure
from retinue.nodes.text.language import estimate_tokens

LONGEST_UNCITED_TOKENS = 80

_CITATION = re.compile(r"(?<!\\)[\[【]((?:\\.|[^\]】\\\n])+)[\]】]")
_CITATIONS = re.compile(rf"((?:(?:{_CITATION.pattern})[\s,，、]*)+)")
_PAGE = re.compile(r"(.*?)(?:[,，]?\s*(?:\b(?:p\.|page)\s*(\d+)|第\s*(\d+)\s*页))?", re.IGNORECASE)
_FILE = re.compile(
    r"[\w-]+\.(?:md|markdown|txt|html?|pdf|docx)\b|https?://[^\s<>()\[\]，。]*[\w/]", re.IGNORECASE | re.ASCII
)
_WORD = r"(?:very\s)?(?:high|medium|moderate|low)\b|\d+(?:\.\d+)?\s?%|[较很极中偏]?[高中低]"
_LEVEL = re.compile(
    rf"(?:confidence(?:\s+level)?(?:\s+is)?|(?:置信|可信)度[为是]?)[\s:：*_(（—-]*({_WORD})|({_WORD})[\s*-]*(?:confidence|[置可]信度)",
    re.IGNORECASE,
)


def fault_in(text: str, reports: Sequence[Sequence[Claim]], flaws: Mapping[str, bool]) -> str | None:
    """What is wrong with the text, in words for its author.

    `reports` has the claims of each result, and `flaws` says of each skipped file whether a conclusion must name it.
    """
    claims = [claim for report in reports for claim in report]
    places = [at for claim in claims for at in (_place(claim), *claim.confirmed_by, *claim.disputed_by)]
    cited = list(_places_in(text))
    if unknown := next((place for place in cited if place not in places), None):
        return f"No result cites [{unknown.file}] with that page. Copy each [citation] as a result has it."
    names = [*(place.file for place in places), *flaws]
    unescaped = text.replace("\\", "")
    for name in sorted(names, key=len, reverse=True):
        unescaped = unescaped.replace(name, " ")
    if stray := _FILE.search(unescaped):
        return f"{stray[0]} is no source of any result. Leave it out."
    for line in text.splitlines():
        if fault := _fault_in_line(line, claims, cited, names):
            return fault
    if claims and not cited and estimate_tokens(text) > LONGEST_UNCITED_TOKENS:
        return "It cites no source. Put each statement's [citation] after it."
    if unnamed := [name for name, matters in flaws.items() if cited and matters and name not in text.replace("\\", "")]:
        return f"It must say that these files were skipped: {', '.join(unnamed)}."
    return _fault_in_confidence(text, reports, is_needed=bool(cited))


def _fault_in_line(line: str, claims: Sequence[Claim], cited: list[Place], names: Sequence[str]) -> str | None:
    for words, places in _statements(line):
        backing = [claim for claim in claims if _place(claim) in places]
        for name in names:  # A line of a list of sources has a name's digits and its pages.
            words = re.sub(rf"{re.escape(name)}(?:[,，]\s*(?:p\.|第)[\d\s,、]+页?)?", " ", words)
        wrong = misspelled(_LEVEL.sub(" ", words), [text for claim in backing for text in (claim.quote, claim.text)])
        if figure := next((each for each in wrong if not _is_harmless(each, claims, is_cited=bool(places))), None):
            return f"{figure.spelled} is not spelled so in a passage that is cited right after it on its line."
        amounts = YEAR.sub(" ", words)
        for claim in (each for each in backing if each.disputed_by):
            is_used = len(misspelled(amounts, [claim.quote])) < len(misspelled(amounts, []))
            if is_used and not any(place in cited for place in claim.disputed_by):
                return f"[{claim.disputed_by[0].file}] disputes a figure of [{claim.file}]. Give and cite both."
    return None


def _is_harmless(figure: Figure, claims: Sequence[Claim], *, is_cited: bool) -> bool:
    """A model number, a count such as "2 sources", or a heading's year."""
    if figure.kind == "id" or (not is_cited and YEAR.fullmatch(figure.spelled)):
        return not misspelled(figure.spelled, [f"{claim.quote} {claim.text}" for claim in claims])
    is_tally = re.match(r"\s*(?:\w+ )?(?:sources?|statements?|compan)|\s*(?:条|家公司|个\w{0,2}来源)", figure.after)
    return figure.kind in ("number", "measure") and figure.value <= SMALL_COUNT and bool(is_tally or not is_cited)


def _fault_in_confidence(text: str, reports: Sequence[Sequence[Claim]], *, is_needed: bool) -> str | None:
    latest = [claim for report in reports[-2:] for claim in report]
    computed = {overall(report) for report in (*reports, latest) if report} or {"low"}
    stated = list(_LEVEL.finditer(text))
    for match in stated:
        line = text[: match.end()].rpartition("\n")[2] + text[match.end() :].partition("\n")[0]
        places = list(_places_in(line))
        allowed = {c.confidence for report in reports for c in report if _place(c) in places} if places else computed
        if (match[1] or match[2]).lower() not in {word for level in allowed for word in LEVELS[level]}:
            return f"Confidence is computed, and here it is {' or '.join(sorted(allowed or computed))}. State it so."
    return f"It must end with the line 'Overall confidence: {overall(latest)}'." if is_needed and not stated else None


def _statements(line: str) -> Iterator[tuple[str, list[Place]]]:
    """Each stretch of words with the citations that close it. What follows the last citations belongs to those."""
    start, places = 0, list[Place]()
    for run in _CITATIONS.finditer(line):
        places = list(_places_in(run[0]))
        yield line[start : run.start()].replace("\\", ""), places
        start = run.end()
    yield line[start:].replace("\\", ""), places


def _places_in(text: str) -> Iterator[Place]:
    for citation in _CITATION.finditer(text):
        for part in re.split(r"[;；]\s+|；", re.sub(r"\\(.)", r"\1", citation[1])):
            if named := _PAGE.fullmatch(part.strip()):
                yield Place(file=named[1], page=int(page[:9]) if (page := named[2] or named[3]) else None)


def _place(claim: Claim) -> Place:
    return Place(file=claim.file, page=claim.page)
