"""Build the application anew for each conversation, on a thread store and a shop that are then thrown away."""

import inspect
import pkgutil
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from retinue.checkpoints.saver import open_checkpointer
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.cli.app_loader import load_graph
from retinue.cli.evaluation.cases import Case
from retinue.graphs.support.shop import ScratchShop, Shop
from retinue.graphs.support.shop_file import read_shop
from retinue.graphs.support.supervisor import shop_of
from retinue.nodes.spec.errors import InputError


class Scratch:
    """`folder` is temporary, and `beside` is the one that holds the file of cases."""

    def __init__(self, app: str, options: dict[str, Any], folder: Path, beside: Path) -> None:
        self._app, self._options, self._folder, self._beside = app, options, folder, beside
        if "shop" in options:
            raise InputError(
                'Each conversation gets a scratch shop. To fill it, name a shop file in the case\'s "shop".'
            )
        self._takes_shop = app == "support" or _has_shop_parameter(app)
        self._filled: dict[str, Path] = {}

    def prepare(self, case: Case) -> None:
        """Read the case's shop file, once for all the cases that name it."""
        if case.desk and not (self._beside / case.desk).is_dir():
            raise InputError(f"The desk {self._beside / case.desk} is no folder.")
        if case.shop and not self._takes_shop:
            raise InputError(f"It names a shop, but {self._app} takes none.")
        if case.shop and case.shop not in self._filled:
            self._filled[case.shop] = self._folder / f"shop-{len(self._filled)}.db"
            Shop(self._filled[case.shop]).fill(read_shop(self._beside / case.shop))

    @contextmanager
    def graph_for(self, case: Case) -> Iterator[ThreadGraph]:
        with (
            TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as folder,
            open_checkpointer(Path(folder, "threads.db")) as store,
        ):
            options = self._options | ({"desk": self._beside / case.desk} if case.desk else {})
            if case.shop:
                shutil.copyfile(self._filled[case.shop], Path(folder, "shop.db"))
            if self._takes_shop:
                options["shop"] = ScratchShop(Path(folder, "shop.db"))
            graph = load_graph(self._app, store, **options)
            if (shop := shop_of(graph)) is not None and shop is not options.get("shop"):
                raise InputError(
                    f"{self._app} is a support desk on a shop of its own, which the conversations would change. "
                    'Name a function with a shop parameter, and pass that on to load("support", shop=shop).'
                )
            yield graph.copy({"checkpointer": store})


def _has_shop_parameter(app: str) -> bool:
    module, _, attribute = app.partition(":")
    sys.path.insert(0, str(Path.cwd()))
    try:
        return (
            bool(attribute)
            and "shop"
            in inspect.signature(pkgutil.resolve_name(f"{module.removesuffix('.py')}:{attribute}")).parameters
        )
    except Exception:  # It is a built graph, or else `load_graph` says what is wrong with it.
        return False
