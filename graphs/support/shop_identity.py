"""Name a desk after its shop, so that two desks on one thread store share no cache entries and no reviews."""

import weakref
from contextlib import suppress
from pathlib import Path

from sqlalchemy import URL

from retinue.graphs.support.order_system import OrderSystem
from retinue.nodes.spec.application import temporary_name

_POSTGRES_PORT = 5432
# The parameters of a URL that choose which tables it reaches. The others may hold secrets, or change with a deploy.
_LOCATING = ("host", "hostaddr", "port", "dbname", "user", "service", "options")

_temporary_names: dict[int, str] = {}
"""By `id`, since an order system need not be hashable."""


def application_of(shop: OrderSystem) -> str:
    """With no `shop_id`, only the same object is known to be the same shop."""
    if shop_id := getattr(shop, "shop_id", None):
        return f"support:{shop_id}"
    if name := _temporary_names.get(id(shop)):
        return name
    with suppress(TypeError):  # It has `__slots__`, so nothing can tell when its `id` passes to another object.
        weakref.finalize(shop, _temporary_names.pop, id(shop), None)
        return _temporary_names.setdefault(id(shop), temporary_name())
    return temporary_name()


def location_of(url: URL) -> str | None:
    """Where a database is, however its URL is spelled. `None` for one in memory.

    An id stored in the database would go with every copy of it, and a copy is another shop.
    """
    if url.get_backend_name() == "sqlite":
        return None if url.database in (None, "", ":memory:") else str(Path(url.database or "").resolve())
    # The role stays, because PostgreSQL looks for tables in the schema of that name first.
    place = URL.create(
        url.get_backend_name(),
        username=url.username,
        host=url.host and url.host.lower(),
        port=None if url.port == _POSTGRES_PORT else url.port,
        database=url.database,
        query={name: url.query[name] for name in _LOCATING if name in url.query},
    )
    return place.render_as_string()
