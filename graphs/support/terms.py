"""A shop's own rules, from the `desk.toml` of its desk folder. With no file, every default holds."""

import difflib
import re
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AnyHttpUrl, BaseModel, ConfigDict, Field, StrictBool, StrictInt, ValidationError

from retinue.graphs.decoding import decode
from retinue.graphs.support.records import Currency
from retinue.nodes.spec.errors import BuildError, one_line

FILE_NAME = "desk.toml"
MAX_BYTES = 1_000_000

Service = Literal["refund", "return", "exchange", "replace", "cancel", "change_items", "change_address", "change_payment"]
Days = Annotated[StrictInt, Field(ge=0, le=36_500)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True)


class Refunds(_Table):
    window_days: Days | None = None
    review_above: Annotated[Decimal, Field(ge=0, lt=10**12)] | None = None
    final_sale: list[str] = []
    business_days: tuple[Days, Days] = (5, 7)


class Webhook(_Table):
    url: AnyHttpUrl | None = None


class Terms(_Table):
    """`desk_sample/desk.toml` explains each key."""

    name: str = ""
    currency: Currency = "USD"
    staff_hours: str = ""
    sends_email: StrictBool = False
    staff_only: list[Service] = []
    refunds: Refunds = Refunds()
    webhook: Webhook = Webhook()


def read_terms(folder: Path) -> Terms:
    path = folder / FILE_NAME
    if not folder.is_dir():
        raise BuildError(f"The desk {folder} is not a folder. Make one with: retinue desk init FOLDER")
    if not path.exists():
        if misnamed := [each.name for each in folder.iterdir() if ".toml" in each.name.lower()]:
            raise BuildError(f"The desk {folder} has {misnamed[0]}, but no {FILE_NAME}. Rename it.")
        return Terms()
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BuildError(f"{path} is larger than the limit of {MAX_BYTES // 1_000_000} MB.")
        return Terms.model_validate(tomllib.loads(decode(path.read_bytes()), parse_float=Decimal))
    except ValidationError as error:
        raise BuildError(f"{path}: {' '.join(map(_fault, error.errors()[:5]))}") from None
    except (OSError, ValueError, RecursionError) as error:
        raise BuildError(f"{path} cannot be read: {one_line(error)}{_line_at_fault(path, error)}") from None


def _fault(error: Any) -> str:
    key = ".".join(part for part in error["loc"] if isinstance(part, str))
    if error["type"] != "extra_forbidden":
        return f"{key}: {error['msg'].removeprefix('Value error, ')}."
    tables = {"": Terms, "refunds.": Refunds, "webhook.": Webhook}
    known = {name: f"{table}{name}" for table, shape in tables.items() for name in shape.model_fields}
    meant = difflib.get_close_matches(str(error["loc"][-1]).lower(), known, 1)
    return f"{key}: there is no such key." + (f" Did you mean {known[meant[0]]}?" if meant else "")


def _line_at_fault(path: Path, error: Exception) -> str:
    """TOML's own error gives a line's number, and not its key."""
    if not isinstance(error, tomllib.TOMLDecodeError) or not (found := re.search(r"line (\d+)", str(error))):
        return ""
    line = decode(path.read_bytes()).split("\n")[int(found[1]) - 1]
    return f", at the key {one_line(line.partition('=')[0], 60)}" if "=" in line else ""
