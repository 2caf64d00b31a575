"""A tool call that a model writes as text gets a repair, and is never shown."""

import pytest
from pydantic import BaseModel

from retinue import Result
from retinue.testing import call
from tests.kit.teams import delegated, lookup, team, told, worker
from tests.kit.turns import on, reply, says

JSON = '{"name": "lookup", "arguments": {"order_id": "9527"}}'
WRITTEN = [
    f"<tools> {JSON} </tools>",
    f"Let me check. <tool_call>{JSON}</tool_call>",
    f"<anything>\n{JSON.replace('lookup', 'made_up')}\n</anything>",
    JSON,
    JSON.replace("lookup", "made_up"),
    JSON.replace('"', "'"),
    JSON[:35],
    f"好的，我来查一下。\n```json\n{JSON}\n```",
    f"[TOOL_CALLS][{JSON}]",
    '[TOOL_CALLS]lookup[ARGS]{"order_id": "9527"}',
    '<|python_tag|>{"type": "function", "name": "lookup", "parameters": {}}',
    'Sure: {"arguments": {"order_id": "9527"}, "name": "lookup"}',
    '{"tool_calls": [{"function": {"name": "lookup", "arguments": "{}"}}]}',
    '{"lookup": {"order_id": "9527"}}',
    '{"name": "lookup"}',
    "<function=lookup><parameter=order_id>9527</parameter></function>",
    '<function_calls><invoke name="lookup"></invoke></function_calls>',
    "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>lookup<｜tool▁sep｜>{}",
    "<|tool_calls_section_begin|><|tool_call_begin|>functions.lookup:0",
    '<|channel|>commentary to=functions.lookup <|message|>{"order_id": "9527"}',
    "<tool_call>lookup<arg_key>order_id</arg_key><arg_value>9527</arg_value>",
    "<lookup><order_id>9527</order_id></lookup>",
    '[lookup(order_id="9527")]',
    '我来查询lookup(order_id="9527")',
    '```python\nprint(default_api.lookup(order_id="9527"))\n```',
    'lookup("9527")',
    'lookup\n{"order_id": "9527"}',
    'Action: lookup\nAction Input: {"order_id": "9527"}',
]
ANSWERS = [
    "I used lookup (the order tool) and found it.",
    "A lookup(s) limit applies.",
    "Call `lookup(order_id=...)` from your own code.",
    '{"name": "Ann", "city": "Oslo"}',
    'A call looks like this:\n```json\n{"name": "get_weather", "arguments": {"city": "Oslo"}}\n```',
    "Hermes wraps each call in `<tool_call>` tags.",
    "Put them in the <tools> element of the file.",
    "Tool: lookup\nStatus: done",
    "```python\nrow = table.lookup(key=name)\n```",
]


@pytest.mark.parametrize("text", WRITTEN)
def test_a_written_call_is_repaired_into_a_real_one(text):
    graph = team([lookup], text, call("lookup"), "It is 89.9.")
    state = graph.invoke(says("Order 9527?"), on())
    assert [message.text for message in state["messages"] if message.type == "ai"] == ["", "It is 89.9."]


@pytest.mark.parametrize("text", WRITTEN)
def test_one_that_is_written_again_is_not_shown(text):
    assert "lookup" not in reply(team([lookup], text, text).invoke(says("Order 9527?"), on()))


@pytest.mark.parametrize("text", ANSWERS)
def test_an_answer_that_only_speaks_of_tools_or_holds_json_passes(text):
    assert reply(team([lookup], text).invoke(says("Go."), on())) == text


def test_a_subagent_gets_the_same_repair_and_then_fails(run):
    agent = worker(WRITTEN[0], "Shipped.", tools=[lookup])
    assert delegated(run, agent)[0] == Result.success("Shipped.")
    assert "tool call as text" in told(agent.model)
    assert "markup" in delegated(run, worker(WRITTEN[0], repeat=True, tools=[lookup]))[0].message


def test_a_written_call_is_not_taken_for_a_typed_answer(run):
    class Found(BaseModel):
        name: str

    agent = worker(JSON, '{"name": "Ann"}', tools=[lookup], output=Found)
    assert delegated(run, agent)[0].data == {"name": "Ann"}


def test_a_written_call_beside_a_real_one_is_dropped(run):
    both = call("lookup").model_copy(update={"content": WRITTEN[0]})
    state = run(team([lookup], both, "Done."), says("Order 9527?"), on())
    assert [message.text for message in state["messages"] if message.type == "ai"] == ["", "Done."]
