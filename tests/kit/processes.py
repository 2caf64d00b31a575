"""Real processes, forked from one that has imported everything and holds no thread, lock or connection."""

import multiprocessing
import os
import signal
from functools import cache
from multiprocessing import forkserver
from pathlib import Path
from unittest.mock import patch

PATIENCE_SECONDS = 240
_PRELOADED = ["pytest", "retinue.public", "retinue.checkpoints.postgres", "tests.kit.refunds", "tests.kit.till"]


@cache
def forks():
    """The `multiprocessing` context, for its events, barriers and shared values."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED)
    with patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parents[2])):
        forkserver.ensure_running()
    return context


def start(function, *arguments):
    process = forks().Process(target=function, args=arguments, daemon=True)
    process.start()
    return process


def exit_codes(*processes):
    for process in processes:
        process.join(PATIENCE_SECONDS)
    codes = [process.exitcode for process in processes]
    for process in processes:
        process.kill()
    return codes


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def run_until_killed(function, *arguments):
    assert exit_codes(start(function, *arguments)) == [-signal.SIGKILL]
