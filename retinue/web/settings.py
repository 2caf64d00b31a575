"""The server's settings. Each is read from `RETINUE_` and its name, in the environment or in `.env`."""

import re
from typing import Annotated, Any

from pydantic import AnyHttpUrl, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode

from retinue.nodes.spec.errors import BuildError
from retinue.settings import Settings

ANY_ORIGIN = "*"
SHORTEST_SECRET = 32
HOW_TO_MAKE_A_SECRET = "Make one with: retinue token --new-secret"


class WebSettings(BaseSettings):
    model_config = Settings.model_config | {"env_prefix": "RETINUE_"}

    secret: SecretStr | None = None
    allowed_origins: Annotated[list[str], NoDecode] = []
    guests: bool = True
    customer_edits: bool = False
    max_message_chars: PositiveInt = 10_000
    messages_per_minute: PositiveInt = 30
    tokens_per_day: PositiveInt = 1_000_000
    guest_tokens_per_day: PositiveInt = 10_000_000
    guests_per_hour: PositiveInt = 60

    @field_validator("allowed_origins", mode="before")
    @classmethod
    def _as_origins(cls, given: Any) -> list[str]:
        listed = re.findall(r"[^\s,]+", given) if isinstance(given, str) else given
        return [_origin(each) for each in listed]


def read_web_settings(**given: Any) -> WebSettings:
    if unknown := given.keys() - WebSettings.model_fields.keys():
        raise BuildError(f"The server has no setting {min(unknown)!r}. It has {', '.join(WebSettings.model_fields)}.")
    try:
        return WebSettings(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        name, cause = f"RETINUE_{str(fault['loc'][0]).upper()}", fault["msg"].removeprefix("Value error, ")
        raise BuildError(f"The setting {name} is not valid. {cause}.") from None


def _origin(address: str) -> str:
    """As a browser sends it: in lower case, with no path and no default port."""
    if address == ANY_ORIGIN:
        return address
    try:
        url = AnyHttpUrl(address)
    except ValidationError:
        url = None
    if url is None or not re.fullmatch(r"[\w.-]+|\[[\da-f:]+]", url.host or ""):
        raise ValueError(f"{address!r} is no site's address. Write each in full, as in https://shop.example")
    is_default = url.port == {"http": 80, "https": 443}[url.scheme]
    return f"{url.scheme}://{url.host}{'' if is_default else f':{url.port}'}"
