import pytest


@pytest.fixture
def served(endpoint, monkeypatch):
    """The settings name the loopback server."""
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    monkeypatch.setenv("RETINUE_MODEL", "large")
    return endpoint
