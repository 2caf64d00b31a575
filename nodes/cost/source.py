"""Which model was asked, and where. That decides whose price applies."""

from collections.abc import Mapping
from typing import Any, TypedDict
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel

from retinue.nodes.spec.price import PRICE

SOURCE = "retinue_source"
"""Its key in the `response_metadata` of a reply as the provider sent it. No stored message has it."""

_URL_FIELDS = ("azure_endpoint", "api_base", "openai_api_base", "anthropic_api_url", "base_url")


class Source(TypedDict):
    model: str
    """The name that was asked for. The reply may give another."""
    client: str
    """The provider whose LangChain client made the request, such as `openai` for every compatible server."""
    url: str
    """Empty where the client does not say."""
    price: dict[str, float] | None
    """The user's own, as the fields of a `Price`."""


def source_of(model: BaseChatModel) -> Source:
    names = (getattr(model, field, None) for field in ("model_name", "model", "model_id", "deployment_name"))
    packages = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    client = next(each for each in packages if each.startswith("langchain_")).removeprefix("langchain_")
    # OpenAI's own client may have taken its URL from the environment.
    url = getattr(getattr(model, "root_client", None), "base_url", None) or _url_in(vars(model))
    return Source(
        model=next((name for name in names if isinstance(name, str) and name), type(model).__name__),
        client="" if client == "core" else client,
        url=_without_secrets(url),
        price=(model.metadata or {}).get(PRICE),
    )


def source_in_callback(serialized: Mapping[str, Any], metadata: Mapping[str, Any]) -> Source:
    """For a model inside someone else's graph, from the arguments of `on_chat_model_start`."""
    return Source(
        model=metadata.get("ls_model_name") or serialized.get("name") or "",
        client=metadata.get("ls_provider") or "",
        url=_without_secrets(_url_in(serialized.get("kwargs") or {})),
        price=metadata.get(PRICE),
    )


def _url_in(fields: Mapping[str, Any]) -> str:
    return next((url for field in _URL_FIELDS if isinstance(url := fields.get(field), str) and url), "")


def _without_secrets(url: object) -> str:
    parts = urlsplit(str(url))
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()
