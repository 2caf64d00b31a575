"""One contender's part in one workload, as it is handed to the process that does it."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.peers import shop, support
from benchmarks.peers.contenders import SUPPORT
from benchmarks.peers.team import Team


@dataclass(frozen=True)
class Job:
    module: str
    tuned: bool
    shortcut: bool
    workload: str
    sizes: dict[str, int]
    url: str
    """The scripted server."""
    folder: str
    """Empty at first. Whatever is left in it counts as stored."""
    postgres: str | None = None

    @property
    def sqlite(self) -> str:
        return str(Path(self.folder) / "threads.db")

    @property
    def team(self) -> Team:
        if self.workload in SUPPORT:
            return support.TEAM
        return shop.PARALLEL_TEAM if self.workload == "parallel" else shop.USUAL_TEAM

    @property
    def on_loop(self) -> bool:
        """Whether a contender with both interfaces is called through its asynchronous one."""
        return self.workload in ("crowd", "first-words") or bool(self.postgres)

    def stored_bytes(self) -> int:
        return sum(path.stat().st_size for path in Path(self.folder).rglob("*") if path.is_file())
