"""Fill the fields marked `result_of`, so that one sub-agent's findings reach another with no model retyping them."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from langchain_core.messages import AnyMessage, ToolMessage

from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.result import Result, read_result
from retinue.nodes.spec.signature import Signature
from retinue.nodes.state import Call


def in_working_order(owner: str, signatures: Mapping[str, Signature]) -> list[str]:
    """The names, each after those whose results it takes."""
    for name, signature in signatures.items():
        if unknown := set(signature.handed.values()) - signatures.keys():
            raise BuildError(f"{name} takes the result of {min(unknown)}, which {owner} does not have. Add it.")
    try:
        return list(TopologicalSorter({name: each.handed.values() for name, each in signatures.items()}).static_order())
    except CycleError as error:
        raise BuildError(f"These take each other's results, so none can start: {', '.join(error.args[1])}.") from None


def waits(signature: Signature, calls: Sequence[Call]) -> bool:
    return any(call["stage"] != "done" and call["name"] in signature.handed.values() for call in calls)


def handed_to(signature: Signature, messages: Sequence[AnyMessage], calls: Sequence[Call]) -> dict[str, Any]:
    """The fields whose source's latest call succeeded."""
    if not signature.handed:
        return {}
    latest = {message.name: str(message.text) for message in messages if isinstance(message, ToolMessage)}
    latest |= {call["name"]: call["outcome"]["content"] for call in calls if call["stage"] == "done"}
    results: dict[str, Result | None] = {
        field: read_result(latest.get(source, "")) for field, source in signature.handed.items()
    }
    return {field: each.data for field, each in results.items() if each and each.status == "success" and each.data}
