"""Each peer's own virtual environment, the tokenizer's, and the settings that every contender runs under."""

import os
import subprocess
import sys
import venv
from importlib.metadata import version
from pathlib import Path

from benchmarks.peers.server import ROOT

BENCH = ROOT / ".bench"

_CLIENT = "openai==3.76.1"
_LANGCHAIN = (
    _CLIENT,
    "langchain==1.7.1",
    "langchain-openai==1.8.11",
    "langgraph==1.3.6",
    "langgraph-checkpoint-sqlite==3.1.2",
    "langgraph-checkpoint-postgres==3.2.0",
    "psycopg[binary,pool]==3.3.11",
)
PINS = {
    "langchain": _LANGCHAIN,
    "deepagents": (*_LANGCHAIN, "deepagents==0.7.32"),
    "openai-agents": (_CLIENT, "openai-agents[sqlalchemy]==0.28.0"),
    "agent-framework": (_CLIENT, "agent-framework-core==1.26.0", "agent-framework-openai==1.18.2"),
    # tiktoken fetches its vocabulary at run time. This package carries the same one.
    "tokenizer": ("bpe-openai==0.1.4",),
}
OWN_PACKAGES = ("retinue", "openai", "langchain-openai", "langgraph", "langgraph-checkpoint-sqlite", "genai-prices")

NO_TELEMETRY = {
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "true",
    "ENABLE_INSTRUMENTATION": "false",
    "AGENT_FRAMEWORK_USER_AGENT_DISABLED": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def clean_settings(**more: str) -> dict[str, str]:
    """No key, proxy or collector of the user's reaches a contender."""
    return {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ} | NO_TELEMETRY | more


def python_of(environment: str | None) -> Path:
    """`None` is the environment that runs the benchmark. Any other is installed if its pins have changed."""
    if environment is None:
        return Path(sys.executable)
    folder, pins = BENCH / "envs" / environment, PINS[environment]
    python, installed = folder / "bin" / "python", folder / "pins.txt"
    if not installed.exists() or tuple(installed.read_text().split()) != pins:
        print(f"Installing {environment} into {folder.relative_to(ROOT)}", file=sys.stderr)
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
        if subprocess.run([python, "-m", "pip", "install", "--quiet", *pins]).returncode:
            raise SystemExit(f"pip could not install {environment}. Try again, or leave it out with --contenders.")
        installed.write_text("\n".join(pins))
    return python


def versions_in(environment: str | None) -> dict[str, str]:
    if environment is None:
        return {name: version(name) for name in OWN_PACKAGES}
    return {pin.partition("==")[0].partition("[")[0]: pin.partition("==")[2] for pin in PINS[environment]}
