"""Run contenders side by side. Each has its own process, server and store, and they work in turns."""

import json
import subprocess
import tempfile
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from benchmarks.peers.contenders import SUPPORT, Contender
from benchmarks.peers.environments import clean_settings, python_of
from benchmarks.peers.job import Job
from benchmarks.peers.server import ROOT, Server
from benchmarks.peers.stores import bytes_in
from benchmarks.peers.traffic import traffic

MODEL_SECONDS = {"parallel": 0.2, "crowd": 0.2, "first-words": 0.5}
TOKENS_A_SECOND = {"first-words": 50}


class Lane:
    """One contender at one workload. Afterwards `result` has its measurements, or only `failed` with the reason."""

    def __init__(self, contender: Contender, workload: str, sizes: dict[str, int], postgres: str | None = None):
        self.contender, self.workload, self.sizes, self.postgres = contender, workload, sizes, postgres
        self.result, self._weights = None, []
        self.has_tokenizer = workload in SUPPORT

    def start(self, stack: ExitStack, scratch: Path) -> None:
        contender, workload = self.contender, self.workload
        python = python_of("tokenizer") if self.has_tokenizer else None
        server = Server(MODEL_SECONDS.get(workload, 0), contender.relay, TOKENS_A_SECOND.get(workload, 0), python)
        self._server = stack.enter_context(server)
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir=scratch))
        module = f"{__package__}.contenders.{contender.module}"
        job = Job(module, contender.tuned, contender.shortcut, workload, self.sizes, server.url, folder, self.postgres)
        self._job = job
        self._errors = stack.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        command = [python_of(contender.environment), "-m", f"{__package__}.worker", json.dumps(asdict(job))]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._errors}
        self._process = stack.enter_context(subprocess.Popen(command, cwd=ROOT, env=clean_settings(), **pipes))
        stack.callback(self._process.kill)

    def wait(self) -> None:
        line = self._process.stdout.readline()
        if line and (measured := json.loads(line)):
            self._process.wait()
            self.result = measured
        elif not line:
            self._errors.seek(0)
            trace = self._errors.read().strip() or f"It ended with status {self._process.wait()}."
            self.result = {"failed": trace.splitlines()[-1], "trace": trace}

    def go(self) -> None:
        if self.workload == "short-threads":
            self._weights.append(bytes_in(self._job))
        self._process.stdin.write(b"\n")
        self._process.stdin.flush()

    def add_measures(self) -> None:
        if "failed" in self.result:
            return
        faults = self._server.faults
        found = {"failed": faults[0]} if faults else traffic(self._server.requests, self.workload, self.sizes)
        self.result = found if "failed" in found else self.result | found | {"server_cpu": self._server.cpu_seconds}
        if self._weights:
            self.result["thread_bytes"] = (self._weights[-1] - self._weights[-2]) / self.sizes["threads"]


def run(lanes: list[Lane], scratch: Path, stagger: float | None = None) -> list[dict]:
    """The lanes take steps in rotation, so that a change in the machine's load weighs on all alike.

    With `stagger`, their steps overlap and start that many seconds apart: for counts, and for work that mostly waits.
    """
    with ExitStack() as stack:
        for lane in lanes:
            lane.start(stack, scratch)
        for lane in lanes:
            lane.wait()
        while running := [lane for lane in lanes if lane.result is None]:
            for together in [[lane] for lane in running] if stagger is None else [running]:
                for lane in together:
                    lane.go()
                    time.sleep(stagger or 0)
                for lane in together:
                    lane.wait()
    for lane in lanes:
        lane.add_measures()
    return [lane.result for lane in lanes]
