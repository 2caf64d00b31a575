import time

import pytest

from retinue import BuildError, Caller, Result, open_checkpointer, pipeline
from retinue.testing import call
from tests.kit.teams import ask, lookup, refund_tool, team, worker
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


def test_applications_on_one_store_keep_their_own_entries(run, database_url):
    with open_checkpointer(database_url) as store:
        graphs = [desk(Result.success(said), checkpointer=store, application=said[0])[0] for said in ("A1", "B", "A2")]
        replies = [reply(run(graph, says("Status?"), on(str(at), "ann"))) for at, graph in enumerate(graphs)]
    assert replies == ["A1", "B", "A1"]


def test_pipelines_on_one_store_keep_their_own_entries(run, database_url):
    with open_checkpointer(database_url) as store:
        names = ("East.", "West.")
        graphs = [pipeline([worker(name, cache_seconds=60)], checkpointer=store, application=name) for name in names]
        assert tuple(reply(run(graph, says("Go."), on(user="ann"))) for graph in graphs) == names


def test_unnamed_applications_whose_subagents_differ_share_nothing(run, database_url):
    def stock(item: str) -> str:
        """Count an item."""

    declared = {"Bare.": [], "Orders.": [lookup], "Stock.": [stock]}
    declared |= {f"Below {tool.__name__}.": [worker(name="below", tools=[tool])] for tool in (lookup, stock)}
    with open_checkpointer(database_url) as store:
        for said, tools in declared.items():
            graph = team([worker(said, tools=tools, cache_seconds=60)], ask(final=True), checkpointer=store)
            assert reply(run(graph, says("Go."), on(said, "ann"))) == said


def test_an_action_in_one_application_empties_the_users_entries_in_another(run, database_url):
    with open_checkpointer(database_url) as store:
        (reads, _), (pays, _) = (desk(checkpointer=store, application=name) for name in "ab")
        run(reads, says("Status?"), on("a", "ann"))
        run(pays, says("Refund $5."), on("b", "ann"))
        assert reply(run(reads, says("Status?"), on("a", "ann"))) == "ann 2"


def test_an_application_is_named_by_text():
    with pytest.raises(BuildError, match="must be a name"):
        desk(application=object())


def test_the_cache_is_bounded(run, monkeypatch):
    monkeypatch.setattr("retinue.nodes.runtime.records.CACHE_ENTRIES", 3)
    graph, model = desk()
    for said in ("One?", "Two?", "Three?", "Four?", "One?"):
        run(graph, says(said), on())
    assert len(model.requests) == 5
