"""A served graph on the served store, without the server. `test_studio.py` starts the real one."""

import asyncio
import json

import pytest
from langchain_core.messages import ToolMessage
from langgraph.types import Command, interrupt

from retinue import Result, action, open_checkpointer, supervisor, transcript
from retinue.checkpoints.served import ServedStore
from retinue.nodes.spec.errors import InputError
from retinue.server import served
from retinue.testing import ScriptedModel, call
from tests.kit.turns import on, pending, reply, says

APPROVE = {"decisions": [{"type": "approve"}] * 2}


class Office:
    """Each word of a message is a room to book, and `?` has a tool ask a question of its own."""

    def __init__(self, where=":memory:"):
        self.booked = []

        @action(approval=True)
        def book(room: str) -> Result:
            """Book a room."""
            self.booked.append(room)
            return Result.success("Booked.")

        def ask() -> str:
            """Ask the person."""
            return f"They said {interrupt('Well?')}"

        self.store = ServedStore(open_checkpointer(where, keep_turns=None))
        graph = supervisor([book, ask], model=ScriptedModel(self._decide, repeat=True), instructions="Book rooms.")
        self.graph = served(graph, "office").copy({"checkpointer": self.store})

    def _decide(self, request):
        if isinstance(request.messages[-1], ToolMessage):
            return "Done." if request.last.startswith("{") else request.last
        return call("ask") if request.last == "?" else [call("book", room=room) for room in request.last.split()]

    def run(self, input, thread="t", run="run"):
        return asyncio.run(self.graph.ainvoke(input, on(thread, "ann") | {"metadata": {"run_id": run}}))

    def said(self, thread):
        messages = asyncio.run(self.graph.aget_state(on(thread))).values["messages"]
        return [message.content for message in messages if message.type == "human"]


@pytest.mark.parametrize(
    ("typed", "booked"),
    [
        *[(each, ["a", "b"]) for each in (APPROVE, json.dumps(APPROVE), {"type": "approve"}, " Approve\n", '"yes"')],
        *[(each, []) for each in ("reject", "取消", {"type": "reject", "message": "Too dear."})],
        ('[{"type": "reject"}, {"type": "approve"}]', ["b"]),
    ],
)
def test_a_decision_is_read_as_a_person_would_type_it(typed, booked):
    office = Office()
    office.run(says("a b"))
    assert not pending(office.run(Command(resume=typed))) and sorted(office.booked) == booked


@pytest.mark.parametrize("typed", ["", "do not approve", '{"decisions": [', True, 1, {}, [{"type": "approve"}], "null"])
def test_anything_else_settles_nothing(typed):
    office = Office()
    office.run(says("a b"))
    with pytest.raises(InputError, match="still waits"):
        office.run(Command(resume=typed))
    assert not office.booked
    office.run(Command(resume="approve"))
    assert sorted(office.booked) == ["a", "b"]


def test_the_answer_to_a_tools_own_interrupt_is_left_as_it_is():
    office = Office()
    office.run(says("?"))
    assert "They said yes" in reply(office.run(Command(resume="yes")))


def test_the_step_that_chose_an_action_is_stored_before_the_next_though_the_server_asks_for_less():
    office = Office()
    order, put = [], office.store.aput

    async def slow_put(config, checkpoint, metadata, versions):
        await asyncio.sleep(0.02)
        order.append(("stored", metadata["step"]))
        return await put(config, checkpoint, metadata, versions)

    async def turn():
        async for event in office.graph.astream(says("a"), on(), stream_mode="debug", durability="async"):
            if event["type"] == "task_result":
                order.append(("ran", event["step"]))

    office.store.aput = slow_put
    asyncio.run(turn())
    assert order.index(("stored", 1)) < order.index(("ran", 2))


def test_a_copy_goes_its_own_way_and_outlives_a_rollback_of_the_original(database_url):
    office = Office(database_url)
    office.run(says("a"), run="first")
    office.run(says("b"), run="second")
    asyncio.run(office.store.acopy_thread("t", "copy"))
    assert transcript(office.graph, "copy") == transcript(office.graph, "t") != []

    asyncio.run(office.store.adelete_for_runs(["second"]))
    assert (office.said("t"), office.said("copy")) == (["a"], ["a", "b"])
    office.run(Command(resume="approve"), "copy")
    assert office.booked == ["b"] and office.graph.records.owner("copy") == "ann"
