"""What a model is told about the figures that did not pass."""

from collections.abc import Sequence

from retinue.nodes.grounding.check import Check, spellings
from retinue.nodes.grounding.figures import Figure

_LISTED = 20
_UNSUPPORTED = "Neither the user nor any tool gave these figures: {figures}."
_MISCALCULATED = "The working does not give these results: {figures}."
_MISPLACED = "These amounts belong to another id than the one that you gave them for: {figures}."
_IN_ANSWER = "Show the working of any that you worked out, as in a × b + c = d. Otherwise correct it, or leave it out."
_IN_CALL = (
    "If you worked one out, call again, and write the working in the text of the same message, as in a × b + c = d. "
    "Otherwise correct it, or ask the user."
)


def repair_request(check: Check, figures: Sequence[Figure], *, is_call: bool) -> str:
    """The example has letters for numbers, since a model might copy them."""
    faults: dict[str, list[Figure]] = {}
    for each in figures:
        fault = (
            _MISCALCULATED if each in check.miscalculated else _MISPLACED if each in check.misplaced else _UNSUPPORTED
        )
        faults.setdefault(fault, []).append(each)
    told = [fault.format(figures=", ".join(spellings(found)[:_LISTED])) for fault, found in faults.items()]
    return " ".join([*told, _IN_CALL if is_call else _IN_ANSWER])
