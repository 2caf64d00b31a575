import json

import pytest

from retinue import Result, open_checkpointer, pipeline
from retinue.testing import ScriptedModel, call
from tests.kit.stores import agent, desk
from tests.kit.teams import results, returns
from tests.kit.turns import on, reply, says

DEPTHS = [199, 200, 201, 254, 300, 600, 900, 100_000]


def nested_text(depth):
    return '{"a":' * depth + json.dumps("word " * 2000) + "}" * depth


def nested_value(depth):
    value = "word"
    for _ in range(depth):
        value = [value]
    return value


SHAPES = {
    "text": nested_text,
    "lists": lambda depth: "[" * depth + "1,2," * 5000 + "3" + "]" * depth,
    "result as text": lambda depth: f'{{"status":"success","message":"Found.","data":{nested_text(depth)}}}',
    "value": nested_value,
    "result": lambda depth: Result.success("Found.", nested_value(depth)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_result_of_any_depth_ends_in_a_reply(database_url, run, shape):
    def fetch(order: str):
        """Fetch."""
        return SHAPES[shape](int(order))

    def first(request: str):
        return fetch(request)

    def second(first) -> str:
        return "Done."

    with open_checkpointer(database_url) as store:
        graph, steps = desk(store, fetch, agent("fetcher", fetch)), pipeline([first, second], checkpointer=store)
        for depth in DEPTHS:
            for name in ("fetch", "fetcher"):
                assert reply(run(graph, says(f"{name} {depth}"), on(f"{name} {depth}")))
            assert reply(run(steps, says(str(depth)), on(f"steps {depth}")))


@pytest.mark.parametrize("brackets", [("[", "]"), ('{"a":', "}")], ids=["lists", "objects"])
def test_a_subagent_that_runs_out_of_steps_reports_results_of_any_depth(database_url, run, brackets):
    def fetch(order: str) -> str:
        """Fetch."""
        return brackets[0] * depth + order + brackets[1] * depth

    restless = ScriptedModel(lambda request: call("fetch", order=str(len(request.messages))), repeat=True)
    with open_checkpointer(database_url) as store:
        graph = desk(store, agent("fetcher", fetch, model=restless))
        for depth in (189, 198, 200, 254, 900, 980):
            (result,) = results(run(graph, says("fetcher 1"), on(str(depth))))
            assert result.status == "failed" and result.data


@pytest.mark.parametrize(("depth", "kind"), [(200, dict), (201, str)])
def test_text_is_cut_as_json_up_to_200_levels_and_as_plain_text_beyond(run, depth, kind):
    def fetch(order: str) -> str:
        """Fetch."""
        return nested_text(depth)

    (content,) = returns(run(desk(open_checkpointer(":memory:"), fetch), says("fetch 1"), on())["messages"])
    assert isinstance(json.loads(content)["data"], kind) and json.loads(content)["truncated"]
