"""Which model the settings ask for."""

import sys
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel

from retinue.nodes.chat.bound_model import ADAPTERS
from retinue.nodes.spec.errors import ModelSetupError, one_line
from retinue.settings import Settings, read_settings

DEFAULT_OPENAI_MODEL = "gpt-4.1-mini"


def default_model(*, small: bool = False) -> BaseChatModel:
    """The model that the settings name, or the embedded one where they name none."""
    return model_for(read_settings(), small=small)


def is_embedded(settings: Settings) -> bool:
    return not (settings.openai_api_key or settings.openai_base_url or ":" in (settings.retinue_model or ""))


def model_for(settings: Settings, *, small: bool = False) -> BaseChatModel:
    # Each kind is imported only where it is used: either one takes a second or more.
    if is_embedded(settings):
        from retinue.embedded.model import EmbeddedModel

        return EmbeddedModel(source=settings.retinue_embedded_model)

    name = (small and settings.retinue_small_model) or settings.retinue_model or DEFAULT_OPENAI_MODEL
    if not settings.openai_base_url:
        name = name.removeprefix("openai:")
        if ":" in name and not name.startswith("ft:"):
            return _from_provider(name)
        if not settings.openai_api_key:
            raise ModelSetupError(f"The model {name} needs a key. Set OPENAI_API_KEY.")
    key = settings.openai_api_key.get_secret_value().strip() if settings.openai_api_key else "unused"
    if not (key.isascii() and key.isprintable()):
        raise ModelSetupError("OPENAI_API_KEY holds a character that no key has. Copy the key again.")

    from retinue.endpoint import Endpoint

    return Endpoint(
        model=name, base_url=settings.openai_base_url, api_key=key, timeout=settings.retinue_timeout_seconds
    )


def describe_model(settings: Settings) -> str:
    if is_embedded(settings):
        return (
            f"embedded ({settings.retinue_embedded_model}), which is no language model. "
            "To use one, set OPENAI_API_KEY or OPENAI_BASE_URL, and RETINUE_MODEL."
        )
    host = urlsplit(settings.openai_base_url or "").netloc.rpartition("@")[2]
    return (settings.retinue_model or DEFAULT_OPENAI_MODEL) + (f" at {host}" if host else "")


def _from_provider(name: str) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    try:
        return init_chat_model(name)
    except (ImportError, ValueError) as error:
        raise ModelSetupError(
            f"RETINUE_MODEL={name} cannot be used: {one_line(error, 200)} For a local server, set OPENAI_BASE_URL."
        ) from None


def _even_out(model: BaseChatModel) -> BaseChatModel:
    """A caller's own `ChatOpenAI` gets the same care as one made from the settings."""
    library = sys.modules.get("langchain_openai")
    if library is None or type(model) is not library.ChatOpenAI:
        return model
    from retinue.endpoint import Endpoint

    return Endpoint.like(model)


ADAPTERS.append(_even_out)
