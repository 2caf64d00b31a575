"""Which model the settings ask for."""

import sys
from typing import Any

from langchain_core.language_models import BaseChatModel

from retinue.cache_marks import after_rejected_marks, with_cache_marks, without_cache_marks
from retinue.nodes.chat.errors import host_of
from retinue.nodes.chat.provider_model import ADAPTERS, FINISHERS, REMEDIES
from retinue.nodes.spec.errors import ModelSetupError, one_line
from retinue.nodes.spec.price import with_price
from retinue.settings import Settings, read_settings

DEFAULT_OPENAI_MODEL = "gpt-6-luna"
# Another provider's client might pass an argument that it does not know on to its server.
_TAKE_A_TIMEOUT = ("anthropic", "azure_openai", "deepseek", "google_genai")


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

    if small and settings.retinue_small_model:
        name, price = settings.retinue_small_model, settings.retinue_small_price
    else:
        name, price = settings.retinue_model or DEFAULT_OPENAI_MODEL, settings.retinue_price
    model = _language_model(name, settings)
    if not settings.retinue_cache_marks:
        model = without_cache_marks(model)
    return with_price(model, **price.model_dump()) if price else model


def _language_model(name: str, settings: Settings) -> BaseChatModel:
    if not settings.openai_base_url:
        name = name.removeprefix("openai:")
        if ":" in name and not name.startswith("ft:"):
            return _from_provider(name, settings.retinue_timeout_seconds)
        if not settings.openai_api_key:
            raise ModelSetupError(f"The model {name} needs a key. Set OPENAI_API_KEY.")
    key = settings.openai_api_key.get_secret_value().strip() if settings.openai_api_key else "unused"
    if not (key.isascii() and key.isprintable()):
        raise ModelSetupError("OPENAI_API_KEY holds a character that no key has. Copy the key again.")

    from retinue.endpoint import Endpoint

    return Endpoint(
        model=name,
        base_url=settings.openai_base_url,
        api_key=key,
        timeout=settings.retinue_timeout_seconds,
        use_responses_api=settings.retinue_responses_api,
    )


def describe_model(settings: Settings) -> str:
    if is_embedded(settings):
        return (
            f"embedded ({settings.retinue_embedded_model}), which is no language model. "
            "To use one, set OPENAI_API_KEY or OPENAI_BASE_URL, and RETINUE_MODEL."
        )
    host = host_of(settings.openai_base_url or "")
    return (settings.retinue_model or DEFAULT_OPENAI_MODEL) + (f" at {host}" if host else "")


def _from_provider(name: str, timeout: float) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    provider = name.partition(":")[0]
    options: dict[str, Any] = {"timeout": timeout} if provider in _TAKE_A_TIMEOUT else {}
    if provider == "ollama":
        options = {"client_kwargs": {"timeout": timeout}}
    try:
        model: BaseChatModel = init_chat_model(name, **options)
    except Exception as error:
        raise ModelSetupError(
            f"RETINUE_MODEL={name} cannot be used: {one_line(error, 200)} For a local server, set OPENAI_BASE_URL."
        ) from None
    return model


def _speaks_openai(model: BaseChatModel) -> bool:
    library = sys.modules.get("langchain_openai.chat_models.base")
    return library is not None and isinstance(model, library.BaseChatOpenAI)


def _even_out(model: BaseChatModel) -> BaseChatModel:
    """A caller's own client gets the same care as one made from the settings."""
    if _speaks_openai(model):
        from retinue.endpoint import Compatible

        return model if isinstance(model, Compatible) else Compatible.like(model)
    # Left to itself, it takes a stream that broke off for a whole reply.
    if type(model).__module__.startswith("langchain_anthropic"):
        return model.model_copy(update={"require_finish_signal": model.require_finish_signal is not False})
    return model


def _remedy(model: BaseChatModel, error: Exception) -> BaseChatModel | None:
    if not _speaks_openai(model):
        return None
    from retinue.endpoint import Compatible

    return model.after(error) if isinstance(model, Compatible) else None


ADAPTERS.append(_even_out)
REMEDIES.extend([_remedy, after_rejected_marks])
FINISHERS.append(with_cache_marks)
