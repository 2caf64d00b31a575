"""The packages from npm, which `make test-slow` installs."""

import os
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "node"


def package(name):
    if not (FOLDER / "node_modules" / name).exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is absent: npm ci --prefix tests/node")
    return FOLDER / "node_modules" / name
