"""Keep a SQLAlchemy engine's pooled connections from being shared with a forked process."""

from contextlib import AbstractContextManager, nullcontext

from sqlalchemy import Engine, StaticPool

from retinue.checkpoints.forks import ForkAware


class EngineForks(ForkAware):
    """It works for as long as someone keeps a reference to it."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        if not isinstance(engine.pool, StaticPool):  # That is a database in memory, of which a child gets a copy.
            self.watch_forks()

    def paused_for_fork(self) -> AbstractContextManager[object]:
        # SQLite notes its file locks in the process's memory, so a child would believe that it held them.
        if self._engine.dialect.name == "sqlite":
            self._engine.dispose()
        return nullcontext()

    def reset_in_child(self) -> None:
        self._engine.dispose(close=False)
