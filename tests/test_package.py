"""What `pyproject.toml` ships, and what a command imports. `make test-package` builds and installs it for real."""

import ast
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import distributions, packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from tests.kit.endpoint import completion

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def needs(extra):
    found = set()
    for requirement in map(Requirement, PROJECT["project"]["optional-dependencies"][extra]):
        found |= set().union(*map(needs, requirement.extras)) if requirement.name == "retinue" else {requirement.name}
    return found


def output_and_imports(*arguments, **settings):
    command = [sys.executable, "-v", "-c", "from retinue.cli.main import main; main()", *arguments]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, encoding="utf-8", check=True)
    return done.stdout, set(re.findall(r"^import '([\w.]+)'", done.stderr, re.MULTILINE))


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="This copy is no git checkout.")
def test_every_file_of_the_package_is_shipped():
    setuptools = PROJECT["tool"]["setuptools"]
    folders = setuptools["package-dir"].values()
    tracked = subprocess.check_output(["git", "ls-files", "-z", *folders], cwd=ROOT, encoding="utf-8").split("\0")[:-1]
    shipped = set()
    for package in setuptools["packages"]:
        folder = package.replace(".", "/")
        if ".".join(package.split(".")[:2]) in setuptools["package-dir"]:
            folder = folder.removeprefix("retinue/")
        for pattern in ["*.py", *setuptools["package-data"]["*"], *setuptools["package-data"].get(package, ())]:
            shipped |= {file.relative_to(ROOT).as_posix() for file in (ROOT / folder).glob(pattern)}
    assert "retinue/py.typed" in tracked and not set(tracked) - shipped


def test_every_package_that_is_imported_is_declared():
    files = [
        file
        for folder in PROJECT["tool"]["setuptools"]["package-dir"].values()
        for file in (ROOT / folder).rglob("*.py")
    ]
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {name.name for node in nodes if isinstance(node, ast.Import) for name in node.names}
    imported = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"retinue"}
    required = {Requirement(each).name for each in PROJECT["project"]["dependencies"]}
    declared, providers = set(map(canonicalize_name, required | needs("all"))), packages_distributions()
    assert [name for name in imported if declared.isdisjoint(map(canonicalize_name, providers[name]))] == []
    assert {"langgraph-checkpoint", "langgraph-checkpoint-sqlite"} <= required  # They install inside `langgraph`.


def test_the_extra_all_has_every_other():
    assert needs("all") >= needs("report") | needs("research") | needs("postgres") | needs("studio")


def test_the_extra_studio_has_what_its_four_graphs_need():
    assert needs("studio") >= needs("report") | needs("research") | {"langgraph-cli"}


def test_every_installed_pin_runs_on_the_oldest_python_that_the_project_admits():
    oldest, pins = (
        PROJECT["project"]["requires-python"].removeprefix(">="),
        (ROOT / "constraints.txt").read_text().split(),
    )
    pinned = [each for each in distributions() if f"{each.name}=={each.version}" in pins]
    assert pinned and not [
        each.name for each in pinned if oldest not in SpecifierSet(each.metadata.get("Requires-Python", ""))
    ]


def test_help_imports_no_framework():
    output, modules = output_and_imports("--help")
    assert "Commands:" in output and "typer" in modules
    assert not [name for name in modules if name.startswith(("langchain", "langgraph", "pydantic", "openai"))]


@pytest.mark.slow
def test_an_endpoints_user_imports_nothing_of_the_embedded_model(endpoint):
    endpoint.script = [completion("Hello from the endpoint.")]
    output, modules = output_and_imports("ask", "Hello", OPENAI_BASE_URL=endpoint.url)
    assert output.strip() == "Hello from the endpoint." and "langchain_openai" in modules
    assert not modules & {"retinue.embedded", "numpy", "tokenizers", "safetensors", "huggingface_hub"}
