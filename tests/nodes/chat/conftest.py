import os

import pytest

from tests.kit.providers import Providers


@pytest.fixture
def server(monkeypatch):
    """A test that breaks a provider's rule on purpose clears `broken_rules`."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "AZURE_", "DEEPSEEK_", "GEMINI_", "GOOGLE_", "OLLAMA_")):
            monkeypatch.delenv(name)
    with Providers() as server:
        yield server
    assert not server.broken_rules
    assert not server.script
