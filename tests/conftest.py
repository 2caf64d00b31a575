import asyncio
import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from tests.kit.desk import Terminal
from tests.kit.endpoint import LoopbackEndpoint
from tests.kit.postgres import Cluster, binaries

for name in [name for name in os.environ if name.startswith("OTEL_")]:
    del os.environ[name]
os.environ |= {
    "LANGGRAPH_STRICT_MSGPACK": "true",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
}

# Every property test is seeded, and none fails because the machine is busy.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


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


@pytest.fixture(scope="session")
def postgres():
    """The cluster behind `postgres_url`, for a test that stops or restarts it."""
    if binaries() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is absent: apt-get install postgresql")
    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def postgres_url(postgres):
    """An empty database of this test's own."""
    url = postgres.new_database()
    yield url
    postgres.drop_database(url)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def database_url(request, tmp_path):
    """An empty database, once on each kind of store."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{tmp_path / 'database.db'}"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "postgres" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    """Each full collection would otherwise walk every object that the imports made."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture
def terminal(monkeypatch, capsys):
    return Terminal(monkeypatch, capsys)
