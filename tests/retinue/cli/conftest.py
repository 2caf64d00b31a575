import pytest

from tests.kit.desk import Terminal


@pytest.fixture
def terminal(monkeypatch, capsys):
    return Terminal(monkeypatch, capsys)


@pytest.fixture
def served(endpoint, monkeypatch):
    """The settings name the loopback server."""
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    monkeypatch.setenv("RETINUE_MODEL", "large")
    return endpoint
