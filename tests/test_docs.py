"""The Python in the README and the manual runs."""

import re
from pathlib import Path

import pytest

from docs import make_reference

ROOT = Path(__file__).parents[1]
EMBEDDED = re.compile(r"default_model\(\)|load\((?![^\n]*model=)")
BLOCKS = [
    pytest.param(code, id=f"{page.name}-{number}", marks=[pytest.mark.slow] if EMBEDDED.search(code) else [])
    for page in [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
]


@pytest.mark.parametrize("code", BLOCKS)
def test_an_example_runs(code, capsys):
    exec(code, {"__name__": "example"})
    if "print(" in code:
        assert capsys.readouterr().out.strip()


def test_the_api_reference_is_that_of_todays_docstrings():
    assert make_reference.PAGE.read_text(encoding="utf-8") == make_reference.page(), "Run: make reference"
