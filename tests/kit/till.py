"""A desk with actions, whose every effect is a line in a file, and whose process can die at a named place."""

import threading
from pathlib import Path

from retinue import Result, action, open_checkpointer
from retinue.testing import ScriptedModel
from tests.kit.processes import die, run_until_killed
from tests.kit.stores import agent, desk, obey
from tests.kit.turns import on

LEDGER = Path("ledger")


def ledger():
    return LEDGER.read_text().splitlines() if LEDGER.exists() else []


def till(store=None, reached=lambda place: None, **options):
    """`reached` is told of each effect just after it, and of each request to the model."""

    def did(name, *details):
        with LEDGER.open("a") as file:
            print(name, *details, file=file)
        reached(name)
        return Result.success(f"{name} is done")

    def look(order: str) -> Result:
        """Look."""
        return did("look", order)

    @action
    def pay(order: str) -> Result:
        """Pay."""
        return did("pay", order)

    @action
    def book(order: str, idempotency_key: str) -> Result:
        """Book."""
        return did("book", order, idempotency_key)

    @action(approval=True)
    def refund(order: str) -> Result:
        """Refund."""
        return did("refund", order)

    def decide(request):
        reached("model after a result" if request.messages[-1].type == "tool" else "model")
        return obey(request)

    agents = [agent(f"{tool.__name__}_agent", tool, memory=True) for tool in (look, pay, book, refund)]
    return desk(store, *agents, pay, book, refund, model=ScriptedModel(decide, repeat=True), **options)


def crash(url, given, at, after=None):
    """Run `given` in a process that is killed at the place `at`, once the sub-agent `after` has its result stored."""
    run_until_killed(_doomed, url, given, at, after)


def _doomed(url, given, at, after):
    store, sibling_stored = open_checkpointer(url), threading.Event()
    put_writes, put = type(store).put_writes, type(store).put

    def watched_writes(self, config, writes, *args, **options):
        put_writes(self, config, writes, *args, **options)
        calls = (dict(writes).get("calls") or {}).values()
        if any(call["name"] == after and call["stage"] == "done" for call in calls):
            sibling_stored.set()

    def watched_put(self, config, checkpoint, metadata, versions):
        saved = put(self, config, checkpoint, metadata, versions)
        reached(metadata["source"])
        return saved

    def reached(place):
        if place == at:
            assert after is None or sibling_stored.wait(60)
            die()

    type(store).put_writes, type(store).put = watched_writes, watched_put
    till(store, reached).invoke(given, on())
