"""The environment and `.env`. Nothing below the front door reads either."""

from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from pydantic import AnyHttpUrl, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from retinue.nodes.spec.errors import InputError
from retinue.nodes.spec.limits import Limits
from retinue.nodes.spec.price import Price

DEFAULT_EMBEDDED_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_DAY = 86_400
_URL = r"^https?://\S+$"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_file=".env", env_file_encoding="utf-8-sig", env_ignore_empty=True, extra="ignore", str_strip_whitespace=True
    )

    openai_api_key: SecretStr | None = None
    openai_base_url: str | None = Field(default=None, pattern=_URL, repr=False)
    retinue_model: str | None = None
    retinue_small_model: str | None = None
    retinue_embedded_model: str = DEFAULT_EMBEDDED_MODEL
    retinue_home: Path = Field(default_factory=lambda: user_data_path("retinue", appauthor=False))
    retinue_database_url: str | None = Field(default=None, repr=False)
    retinue_shop_url: str | None = Field(default=None, repr=False)
    retinue_desk: Path | None = None
    retinue_webhook_secret: SecretStr | None = None
    retinue_geocoding_url: str = Field(default="https://geocoding-api.open-meteo.com", pattern=_URL, repr=False)
    retinue_forecast_url: str = Field(default="https://api.open-meteo.com", pattern=_URL, repr=False)
    retinue_responses_api: bool | None = None
    # Less than the default `subagent_timeout_seconds`, so that there is time to send a hung request again.
    retinue_timeout_seconds: float = Field(default=40, gt=0, le=_DAY)
    retinue_cache_marks: bool = True
    retinue_price: Annotated[Price | None, NoDecode] = None
    retinue_small_price: Annotated[Price | None, NoDecode] = None
    retinue_max_cost: float | None = Field(default=None, gt=0, allow_inf_nan=False)

    @field_validator("retinue_price", "retinue_small_price", mode="before")
    @classmethod
    def _named_rates(cls, price: object) -> object:
        if not isinstance(price, str):
            return price
        return {name.strip(): rate for name, _, rate in (part.partition("=") for part in price.split(","))}

    @field_validator("openai_base_url", "retinue_geocoding_url", "retinue_forecast_url")
    @classmethod
    def _is_a_url(cls, url: str | None) -> str | None:
        if url is not None:
            AnyHttpUrl(url)
        return url

    @property
    def subagent_timeout_seconds(self) -> float:
        """A ready application's deadline, with room for a request that hangs and for those after it."""
        return min(3 * self.retinue_timeout_seconds, _DAY)

    @property
    def limits(self) -> Limits:
        """Those of a ready application."""
        return Limits(subagent_timeout_seconds=self.subagent_timeout_seconds, max_cost=self.retinue_max_cost)

    @property
    def threads(self) -> str:
        return self.retinue_database_url or str(self.retinue_home.expanduser() / "threads.db")

    @property
    def shop(self) -> str:
        return self.retinue_shop_url or str(self.retinue_home.expanduser() / "shop.db")


def read_settings() -> Settings:
    try:
        return Settings()
    except UnicodeDecodeError:
        raise InputError("The file .env is not UTF-8 text. Save it again as UTF-8.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0]).upper()
        example = "http://localhost:11434/v1" if name == "OPENAI_BASE_URL" else "http://localhost:8080"
        cause = f"Write a URL such as {example}" if name.endswith("_URL") else fault["msg"]
        if name.endswith("_PRICE"):
            cause = "Write US dollars for a million tokens, as in input=0.2,output=0.8,cached=0.02"
        raise InputError(f"The setting {name} is not valid. {cause}.") from None
