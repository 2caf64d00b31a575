"""`shop`."""

from retinue.cli.output import show
from retinue.graphs.support.shop import Shop
from retinue.settings import read_settings


def export() -> None:
    show(Shop(read_settings().shop).export().model_dump_json(indent=2, exclude_defaults=True))
