import time

import pytest

from retinue import Caller, Result, open_checkpointer
from retinue.testing import call
from tests.kit.teams import ask, refund_tool, team, worker
from tests.kit.turns import on, reply, says


def route(request):
    said = request.last
    return (
        "Done."
        if request.messages[-1].type == "tool"
        else call("refund", amount=5)
        if "$5" in said
        else ask(request=said, final=True)
    )


def desk(answer=None, **options):
    """A graph whose cached sub-agent says whom it worked for and how often it has run."""
    runs = []

    def status(caller: Caller) -> Result:
        """Give the status."""
        runs.append(caller)
        return answer or Result.success(f"{caller.user_id} {len(runs)}")

    agent = worker(call("status"), repeat=True, tools=[status], cache_seconds=60)
    return team([agent, refund_tool([])], route, repeat=True, **options), agent.model


def test_a_success_is_reused_for_the_same_user_and_arguments_only(run):
    graph, model = desk()
    asked = [("a", "ann", "Status?"), ("b", "ann", "Status?"), ("c", "bob", "Status?"), ("a", "ann", "Other?")]
    replies = [reply(run(graph, says(said), on(thread, user))) for thread, user, said in asked]
    assert replies == ["ann 1", "ann 1", "bob 2", "ann 3"]
    assert len(model.requests) == 3


def test_with_no_user_it_holds_for_the_thread_alone(run):
    graph, _ = desk()
    assert [reply(run(graph, says("Status?"), on(thread))) for thread in "aab"] == ["None 1", "None 1", "None 2"]


def test_final_is_no_part_of_the_key(run):
    agent = worker("Fine.", cache_seconds=60)
    assert reply(run(team([agent], ask(), ask(final=True)), says("Go."), on())) == "Fine."


@pytest.mark.parametrize(
    "answer", [Result.failed("No."), Result.ask("Which?"), Result.success("x" * 9000)], ids=range(3)
)
def test_only_a_whole_success_is_kept(run, answer):
    graph, model = desk(answer)
    for _ in range(2):
        run(graph, says("Status?"), on())
    assert len(model.requests) == 2


def test_an_entry_expires(run):
    graph = team([worker("Old.", "New.", cache_seconds=0.01)], ask(final=True), repeat=True)
    run(graph, says("Go."), on())
    time.sleep(0.02)
    assert reply(run(graph, says("Go."), on())) == "New."


def test_entries_and_their_emptying_by_an_action_hold_across_openings_of_the_store(run, tmp_path):
    with open_checkpointer(tmp_path / "threads.db") as one, open_checkpointer(tmp_path / "threads.db") as other:
        (here, _), (there, unused) = desk(checkpointer=one), desk(checkpointer=other)
        assert [reply(run(here, says("Status?"), on(user, user))) for user in ("ann", "bob")] == ["ann 1", "bob 2"]
        assert reply(run(there, says("Status?"), on("later", "ann"))) == "ann 1"
        assert not unused.requests
        run(there, says("Refund $5."), on("later", "ann"))
        assert [reply(run(here, says("Status?"), on(user, user))) for user in ("ann", "bob")] == ["ann 3", "bob 2"]


def test_the_cache_is_bounded(run, monkeypatch):
    monkeypatch.setattr("retinue.nodes.runtime.records.CACHE_ENTRIES", 3)
    graph, model = desk()
    for said in ("One?", "Two?", "Three?", "Four?", "One?"):
        run(graph, says(said), on())
    assert len(model.requests) == 5
