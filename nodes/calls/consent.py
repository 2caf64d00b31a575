"""What an approver or a reviewer is shown, and whether their yes still covers the call."""

from collections.abc import Sequence
from typing import cast

from retinue.nodes.state import Call
from retinue.nodes.text.plain_json import dumps
from retinue.nodes.text.sentences import sentences


def summary_of(call: Call) -> str:
    return call.get("preview") or f"{call['name']} {dumps(call['arguments'])}"


def reminder_of(call: Call) -> str:
    """For a user who has read the whole preview. The rest of it foretells an outcome that staff may not allow."""
    return next(sentences(call["preview"])) if call.get("preview") else summary_of(call)


def description_of(call: Call, reasons: Sequence[str]) -> str:
    return "\n".join(filter(None, [summary_of(call), *reasons]))


def was_given(call: Call) -> bool:
    return "approved" in call or "reviewed" in call


def withdrawn(call: Call) -> Call:
    return cast(Call, {name: value for name, value in call.items() if name not in ("approved", "reviewed")})


def with_preview(call: Call, preview: str) -> Call:
    """A yes to other words no longer counts. `covers` alone would miss a preview that has lost its last lines."""
    return (call if call.get("preview", preview) == preview else withdrawn(call)) | {"preview": preview}


def covers(shown: str | None, call: Call, reasons: Sequence[str]) -> bool:
    """Whether someone who said yes to `shown` has seen the call as it is now, and each reason for asking."""
    return shown is not None and f"{shown}\n".startswith(f"{summary_of(call)}\n") and all(r in shown for r in reasons)
