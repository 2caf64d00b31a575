"""Applications for the server's tests. Their models are scripted, and work in any process."""

import re
import time
from pathlib import Path

from langchain_core.messages import ToolMessage

from retinue import ModelError, Result, action, load, open_checkpointer, supervisor
from retinue.settings import read_settings
from retinue.testing import ScriptedModel, call
from tests.kit.processes import PATIENCE_SECONDS


def ledger():
    return Path("ledger").read_text(encoding="utf-8").splitlines() if Path("ledger").exists() else []


def _note(line):
    with Path("ledger").open("a", encoding="utf-8") as file:
        print(line, file=file)


def wait(gate: str) -> Result:
    """Wait until a file of this name is there."""
    _note(f"at {gate}")
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not Path(gate).exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    return Result.success("The gate is open. Come in.")


def echo(words: str) -> Result:
    """Say the words back."""
    return Result.success(words)


def pick(among: str) -> Result:
    """Offer choices."""
    return Result.ask("Which one?", choices=among.split(","))


def _preview(amount: str) -> str:
    return f"Pay ${amount}."


@action(approval=True, preview=_preview)
def pay(amount: str) -> Result:
    """Pay."""
    _note(f"paid {amount}")
    return Result.success(f"Paid ${amount}.")


@action(review=True, preview=_preview)
def wire(amount: str) -> Result:
    """Pay, once staff agree."""
    if amount == "0":
        return Result.failed("The bank refused.")
    _note(f"wired {amount}")
    return Result.success(f"Wired ${amount}.")


def _obey(request):
    """`pay 5 & pay 6` calls that tool twice. `fail` fails until the file `mended` is there. All else is echoed."""
    if isinstance(request.messages[-1], ToolMessage):
        return re.search(r'"message":"(.*?)"', request.last)[1] if '"message"' in request.last else request.last
    if request.last == "fail" and not Path("mended").exists():
        raise ModelError("no route to models.internal")
    offered = {tool["function"]["name"]: tool["function"]["parameters"]["properties"] for tool in request.tools}
    wishes = [wish.partition(" ") for wish in request.last.split(" & ")]
    calls = [call(name, **dict.fromkeys(offered[name], words)) for name, _, words in wishes if name in offered]
    return calls or f"Heard: {request.last}"


def till(store=None):
    model = ScriptedModel(_obey, repeat=True)
    return supervisor([wait, echo, pick, pay, wire], model=model, instructions="Serve.", checkpointer=store)


def _serve_customer(request):
    if isinstance(request.messages[-1], ToolMessage):
        return "Glad to help."
    order = re.search(r"\d{4,}", request.last)
    if "refund" in request.last:
        wanted = "refund_agent", "request_refund", {"order_id": order[0], "reason": "broken", "received": True}
    elif order:
        wanted = "order_agent", "lookup_order", {"order_id": order[0]}
    elif "person" in request.last:
        wanted = "complaint_agent", "hand_over_to_person", {"summary": "Wants a person."}
    elif "?" in request.last:
        wanted = "help_agent", "search_help", {"question": request.last}
    else:
        return "Hello."
    agent, tool, arguments = wanted
    if any(each["function"]["name"] == tool for each in request.tools):
        return call(tool, **arguments)
    return call(agent, request=request.last, final=True)


def desk(store=None, **options):
    store = store or open_checkpointer(read_settings().threads)
    return load("support", model=ScriptedModel(_serve_customer, repeat=True), checkpointer=store, **options)
