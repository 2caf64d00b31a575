import json

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from retinue.graphs.research.index import Index
from retinue.graphs.research.supervisor import build_team, research_supervisor
from retinue.testing import ScriptedModel, call
from tests.kit.turns import on, reply, says


@pytest.fixture
def sources(tmp_path):
    (tmp_path / "sources").mkdir()
    return tmp_path / "sources"


@pytest.fixture
def write(sources):
    def write(files):
        for name, content in files.items():
            (sources / name).parent.mkdir(parents=True, exist_ok=True)
            (sources / name).write_bytes(content.encode() if isinstance(content, str) else content)

    return write


@pytest.fixture
def index(sources, tmp_path):
    return Index(sources, tmp_path / "indexes")


class PassingModel(ScriptedModel):
    """Is given the embedded model's tools, and hands the whole message on as that does."""

    def prepare(self, tools):
        pass


def _pass_on(request):
    if request.tools[0]["function"]["name"] == "quote_market":
        return call("quote_market", **json.loads(request.last))
    return call("market_researcher", request=request.last, final=True)


@pytest.fixture
def quoting(sources, tmp_path):
    """`quoting(search=…)` gives a function from a question to its answer, on one thread."""

    def start(**options):
        model = PassingModel(_pass_on, repeat=True)
        team = build_team(sources, tmp_path / "indexes", model, **options)
        graph = research_supervisor(team, model=model, checkpointer=InMemorySaver())
        return lambda question: reply(graph.invoke(says(question), on()))

    return start


@pytest.fixture
def ask(quoting):
    return quoting()
