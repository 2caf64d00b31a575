import pytest
from langgraph.checkpoint.memory import InMemorySaver

from retinue import BuildError, Registry, Result, open_checkpointer, transcript
from retinue.testing import ScriptedModel, call
from tests.kit.teams import ask, lookup, refund_tool, results, then, worker
from tests.kit.turns import decides, on, pending, reply, says


def offered(request):
    return " ".join(each["function"]["name"] for each in request.tools)


def registry(agents, step=offered, **options):
    return Registry(agents, model=ScriptedModel(step, repeat=True), instructions="Lead.", **options)


@pytest.fixture(params=["sqlite", "memory"])
def store(request, tmp_path):
    if request.param == "memory":
        yield InMemorySaver()
    else:
        with open_checkpointer(tmp_path / "threads.db") as saver:
            yield saver


def test_a_thread_keeps_its_roster_and_a_new_thread_gets_the_new_one(run, store):
    agents = registry([worker(name="a")], tools=[lookup], checkpointer=store)
    before = agents.graph_for("old")
    agents.add(worker(name="b"))
    replies = [reply(run(agents.graph_for(thread), says("Who?"), on(thread))) for thread in ("old", "new")]
    assert replies == ["a lookup", "a b lookup"]
    assert agents.graph_for("old") is before is not agents.graph_for("new") is agents.graph_for("newer")

    restarted = registry([worker(name="b"), worker(name="a")], checkpointer=store)
    assert reply(run(restarted.graph_for("old"), says("Who?"), on("old"))) == "a"


def test_a_call_to_a_removed_subagent_fails_clearly(run, store):
    agents = registry([worker("Fine.")], then(ask()), checkpointer=store)
    run(agents.graph_for("t"), says("Go."), on())
    agents.remove("worker")
    state = run(agents.graph_for("t"), says("Go."), on())
    assert results(state) == [Result.success("Fine."), Result.failed("worker no longer exists.")]
    assert "worker" not in agents.graph_for("new").nodes


@pytest.mark.parametrize("answer", [decides("approve"), says("Hello?")], ids=["approved", "new message"])
def test_an_approval_that_waits_inside_a_removed_subagent_runs_nothing(run, store, answer):
    paid = []
    agent = worker(call("refund", amount=5), tools=[refund_tool(paid, approval=True)], memory=True)
    agents = registry([agent], then(ask()), checkpointer=store)
    assert pending(run(agents.graph_for("t"), says("Refund $5."), on()))
    agents.remove("worker")
    state = run(agents.graph_for("t"), answer, on())
    assert (paid, reply(state), results(state)[-1].message) == ([], "Done.", "worker no longer exists.")


def test_with_no_checkpointer_the_rosters_share_transcripts_and_the_cache(run):
    agents = registry([worker("Fine.", cache_seconds=60)], ask(final=True))
    run(agents.graph_for("old"), says("Go."), on("old", "ann"))
    agents.add(worker(name="b"))
    assert reply(run(agents.graph_for("new"), says("Go."), on("new", "ann"))) == "Fine."
    assert transcript(agents.graph_for("new"), "old")[-1].message == "Fine."


def test_a_change_that_cannot_be_made_leaves_the_roster_as_it_was():
    agents = registry([worker()], tools=[lookup])
    for change, fix in [
        (lambda: agents.add(worker()), "Remove it first"),
        (lambda: agents.add(worker(name="lookup")), "Rename one"),
        (lambda: agents.add(lookup), "tools="),
        (lambda: agents.remove("other"), "The registry has: worker"),
    ]:
        with pytest.raises(BuildError, match=fix):
            change()
    assert agents.names == ["worker"]
