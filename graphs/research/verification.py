"""Find a model's claim in the source that it cites."""

import re
import unicodedata
from collections.abc import Sequence

from retinue.graphs.research.claims import Cited, Evidence
from retinue.graphs.research.library import Library
from retinue.graphs.research.passages import tidy
from retinue.graphs.research.words import YEAR, sentences
from retinue.nodes.grounding.figures import Figure, read_figures

SHORTEST_QUOTE = 6
_STRAIGHT = str.maketrans("“”‘’–—", "\"\"''--")


class UnverifiedError(ValueError):
    """Its text goes to the model. It never repeats the figure, which would then count as something a tool said."""


def verified(library: Library, claims: Sequence[Cited], field: str) -> list[Evidence]:
    found = []
    for number, claim in enumerate(claims, 1):
        try:
            found.append(_evidence(library, claim))
        except UnverifiedError as error:
            raise UnverifiedError(f"Claim {number} of {field} {error} Correct it, or leave it out.") from None
    return found


def misspelled(text: str, sources: Sequence[str]) -> list[Figure]:
    """The figures of a text that stand in none of the sources with that spelling. Nothing is rounded or converted."""
    given = [figure for source in sources for figure in read_figures(source)]
    years = {year for source in sources for year in YEAR.findall(source)}
    return [
        figure
        for figure in read_figures(text)
        if figure.kind != "numbering"
        and figure.spelled not in years
        and not any(_is_spelled_as(figure, each) for each in given)
    ]


def check_name(name: str) -> str:
    """A name goes into a heading with no citation, so it may carry no amount."""
    if any(figure.kind in ("money", "percent") for figure in read_figures(name)):
        raise UnverifiedError("A name holds an amount or a percentage. Give the name alone.")
    return name


def _is_spelled_as(figure: Figure, given: Figure) -> bool:
    own, theirs = _squeezed(figure.spelled), _squeezed(given.spelled)
    if figure.kind in ("id", "date", "time"):
        return own == theirs
    return figure.value == given.value and own in theirs


def _evidence(library: Library, claim: Cited) -> Evidence:
    if not (document := library.document(claim.file)):
        raise UnverifiedError("cites a file that is not among the sources.")
    is_paged = any(passage.page for passage in document)
    if is_paged != (claim.page is not None) or not any(passage.page == claim.page for passage in document):
        raise UnverifiedError("cites no page of that file." if is_paged else "cites a page of a file that has none.")
    wanted = _squeezed(claim.quote).strip("\"'.…。")
    for passage in (each for each in document if each.page == claim.page and len(wanted) >= SHORTEST_QUOTE):
        if quote := _sentences_around(wanted, passage.text):
            headed = [year for heading in passage.headings for year in YEAR.findall(heading)]
            if misspelled(claim.text, [quote, *headed]):
                raise UnverifiedError("has a figure that is not spelled so in its quote.")
            return Evidence(passage, quote, check_name(claim.about), claim.text)
    raise UnverifiedError("has a quote that is in no one passage of that file and page.")


def _sentences_around(wanted: str, text: str) -> str:
    """Whole sentences, so that a quote cannot begin or end in the middle of a figure."""
    said = sentences(text)
    start = "".join(map(_squeezed, said)).find(wanted)
    touched, at = [], 0
    for sentence in said if start >= 0 else ():
        if at < start + len(wanted) and (at + len(_squeezed(sentence))) > start:
            touched.append(sentence)
        at += len(_squeezed(sentence))
    return tidy("\n".join(touched))


def _squeezed(text: str) -> str:
    return re.sub(r"\s+", "", unicodedata.normalize("NFKC", text)).translate(_STRAIGHT).casefold()
