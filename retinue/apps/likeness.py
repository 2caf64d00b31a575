"""How alike texts are, for an application whose code chooses by meaning where no language model does."""

from collections.abc import Callable, Sequence

from langchain_core.language_models import BaseChatModel

from retinue.nodes.keyless.model import is_keyless
from retinue.settings import Settings


def likeness_for(settings: Settings, model: BaseChatModel) -> Callable[[str, Sequence[str]], list[float]] | None:
    def likeness(text: str, others: Sequence[str]) -> list[float]:
        from retinue.embedded.encoder import encoder_for  # Only the embedded model needs numpy and its files.

        vectors = encoder_for(settings.retinue_embedded_model).encode([text, *others])
        return [float(score) for score in vectors[1:] @ vectors[0]]

    return likeness if is_keyless(model) else None
