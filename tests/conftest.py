import asyncio
import os

import pytest

from tests.kit.endpoint import LoopbackEndpoint

os.environ |= {
    "LANGGRAPH_STRICT_MSGPACK": "true",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the developer's key, `.env` or stored threads."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "RETINUE_")) and name != "RETINUE_EMBEDDED_MODEL":
            monkeypatch.delenv(name)
    monkeypatch.setenv("RETINUE_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture(params=["invoke", "ainvoke"])
def run(request):
    """`run(graph, input, config)`, once through each way in."""
    if request.param == "invoke":
        return lambda graph, *args, **options: graph.invoke(*args, **options)
    return lambda graph, *args, **options: asyncio.run(graph.ainvoke(*args, **options))


@pytest.fixture
def endpoint():
    with LoopbackEndpoint() as server:
        yield server
