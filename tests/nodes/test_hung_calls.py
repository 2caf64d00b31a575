import threading
import uuid

import pytest

from retinue import Limits, ModelError, action, open_checkpointer
from retinue.nodes.runtime import hung_calls
from retinue.testing import ScriptedModel
from tests.kit.stores import desk, look_up
from tests.kit.teams import results
from tests.kit.till import wait_until
from tests.kit.turns import decides, on, pending, reply, says

CAP = 2


@pytest.fixture
def freed(monkeypatch):
    monkeypatch.setattr(hung_calls, "MAX_HUNG_CALLS", CAP)
    event = threading.Event()
    yield event
    event.set()


@pytest.mark.parametrize("mark", [lambda tool: tool, action], ids=["tool", "action"])
def test_a_tool_whose_calls_hang_is_refused_alone_until_they_return(database_url, run, freed, mark):
    started = []

    def stuck(order: str) -> str:
        """Hang."""
        started.append(order)
        freed.wait(120)
        return "Back."

    def ask(words, thread=None):
        return run(graph, says(words), on(thread or uuid.uuid4().hex))

    stuck.__name__ = name = f"stuck_{uuid.uuid4().hex[:8]}"
    with open_checkpointer(database_url) as store:
        graph = desk(store, mark(stuck), look_up, limits=Limits(subagent_timeout_seconds=1))
        for order in range(CAP):
            ask(f"{name} {order}")
        (refusal,) = results(ask(f"{name} late", "late"))
        assert (refusal.status, refusal.data) == ("failed", None)
        assert f"{name} was not started: 2 earlier calls" in refusal.message
        assert "shipped" in reply(ask("look_up 7"))
        assert started == ["0", "1"]

        freed.set()
        wait_until(lambda: "Back." in reply(ask(f"{name} again")))
        # An action whose outcome was unknown would now ask whether to risk running twice.
        state = ask(f"{name} late", "late")
        assert (pending(state), reply(state), started.count("late")) == ([], "Done: Back.", 1)


def test_calls_within_their_deadline_do_not_count(run, freed):
    together = threading.Barrier(CAP + 1)

    def meet(order: str) -> str:
        """Wait for the others."""
        together.wait(60)
        return "Met."

    graph = desk(open_checkpointer(":memory:"), meet)
    messages = run(graph, says("meet a & meet b & meet c"), on())["messages"]
    assert [message.text for message in messages if message.type == "tool"] == ["Met."] * 3


def test_a_repeat_that_was_refused_leaves_the_first_call_in_doubt(run, freed):
    def pay(order: str) -> str:
        """Hang."""
        freed.wait(120)
        return "Paid."

    pay.__name__ = name = f"pay_{uuid.uuid4().hex[:8]}"
    graph = desk(open_checkpointer(":memory:"), action(pay), limits=Limits(subagent_timeout_seconds=1))
    for order in range(CAP):
        run(graph, says(f"{name} {order}"), on())
    assert pending(run(graph, says(f"{name} 0"), on()))
    assert "not started" in reply(run(graph, decides("approve"), on()))
    assert "twice" in pending(run(graph, says(f"{name} 0"), on()))[0]["description"]


def test_a_model_whose_calls_hang_is_refused_and_another_of_its_class_is_not(freed):
    model = ScriptedModel(lambda request: freed.wait(120) and "Back.", repeat=True)
    graph = desk(open_checkpointer(":memory:"), model=model, limits=Limits(subagent_timeout_seconds=0.5))
    for cause in ["did not answer"] * CAP + ["not started"]:
        with pytest.raises(ModelError, match=cause):
            graph.invoke(says("hello"), on())
    assert reply(desk(open_checkpointer(":memory:")).invoke(says("hello"), on())) == "Heard: hello"
