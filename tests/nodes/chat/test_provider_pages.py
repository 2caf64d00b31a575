"""The example on each provider's page runs, with its client pointed at the loopback server."""

import re
from importlib import import_module
from pathlib import Path

import pytest

from tests.kit.providers import KEY, calls, is_old_google_client

PAGES = sorted((Path(__file__).parents[3] / "docs" / "providers").glob("*.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_example_prints_the_reply_alone(server, monkeypatch, capsys, page):
    (code,) = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    package, name = re.search(r"from (langchain_\w+) import (\w+)", code).groups()
    client = getattr(import_module(package), name)
    loopback = {"base_url": server.url, "api_key": KEY}
    if page.stem == "google" and is_old_google_client():
        loopback["transport"] = "rest"
    monkeypatch.setattr(import_module(package), name, lambda **options: client(**options | loopback))
    server.script += [calls("opening_hours", day="Sunday"), "We are closed."]
    exec(code, {"__name__": "example"})
    assert capsys.readouterr().out == "We are closed.\n"
