"""Read the figures out of a call's arguments."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from retinue.nodes.grounding.codes import read_capitals
from retinue.nodes.grounding.figures import ONE, Figure, meaning_of, plain_text, read_figures
from retinue.nodes.grounding.vocabulary import Role


def read_arguments(arguments: Mapping[str, Any], chars: int | None = None) -> tuple[str, list[Figure]]:
    """Return the values as a text with one to a line, and their figures. A list's length is among them, as a count.

    With `chars`, only about so many characters are read.
    """
    lines: list[str] = []
    figures: list[Figure] = []
    start = 0
    for role, unit, value in _values(arguments):
        if chars and start > chars:
            break
        if isinstance(value, Figure):
            line, found = "", [value]
        else:
            line = plain_text(value[:chars])
            codes = [each for each in read_capitals(line, is_id=role == "id") if each.kind == "id"]
            found = sorted([*read_figures(value[:chars], role, unit), *codes], key=lambda figure: figure.start)
        for figure in found:
            kind = "id" if role == "id" and figure.kind in ("ending", "date", "time") else figure.kind
            figures.append(figure._replace(kind=kind, start=start + figure.start, end=start + figure.end))
        lines.append(line)
        start += len(line) + 1
    return "\n".join(lines), figures


def _values(arguments: Mapping[str, Any]) -> Iterator[tuple[Role, str, str | Figure]]:
    pending: list[tuple[Role, str, Any]] = [("unknown", "", arguments)]
    while pending:
        role, unit, value = pending.pop()
        if isinstance(value, Mapping):
            for key, item in reversed(list(value.items())):
                own, own_unit = meaning_of(str(key))
                # In {"amount": {"value": 5}} it is the outer key that says what the number is.
                inherits = own == "unknown" and (role in ("money", "cents") or key == "value")
                pending.append((role, unit, item) if inherits else (own, own_unit, item))
        elif isinstance(value, list | tuple | set | frozenset):
            if 1 < len(value) <= 12:
                yield "count", "", Figure("", "measure", len(value) * ONE)
            pending.extend((role, unit, item) for item in reversed(list(value)))
        elif isinstance(value, int | float | Decimal) and not isinstance(value, bool):
            # Decimal spells an int of any length, and a float with no exponent.
            number = Decimal(repr(value) if isinstance(value, float) else value)
            if number.is_finite():
                yield role, unit, f"{number:f}".removesuffix(".0") if role == "id" else f"{number:f}"
            else:
                yield role, unit, Figure(str(value), "id", names=(str(value),))
        elif value is not None and not isinstance(value, bool):
            yield role, unit, str(value)
