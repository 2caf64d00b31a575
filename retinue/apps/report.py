"""Sales reports. Building one reads no file."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel

from retinue.apps.keyless import similarity_for
from retinue.checkpoints.thread_graph import ThreadGraph
from retinue.graphs.report.desk import Desk
from retinue.graphs.report.reading import Reading
from retinue.graphs.report.sales import Paths, Sales
from retinue.graphs.report.supervisor import open_desk, report_team
from retinue.settings import Settings


def build(
    settings: Settings,
    common: dict[str, Any],
    *,
    files: Paths | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    skip_bad_rows: bool = False,
    statuses: Mapping[str, str] | None = None,
    currency: str | None = None,
    ignore: Sequence[str] = (),
) -> ThreadGraph:
    reading = Reading(
        columns or {}, date_order, decimal, sheet, encoding, skip_bad_rows, statuses or {}, currency, ignore
    )
    sales = Sales(files, reading)
    options = {name: value for name, value in common.items() if name != "small_model"}
    return report_team(desk_for(settings, common["model"], sales), **options)


def desk_for(settings: Settings, model: BaseChatModel, sales: Sales) -> Desk:
    return open_desk(sales, model, similarity_for(settings))
