"""Text similarity from the embedded model's encoder, for the applications' `keyless` packages."""

from collections.abc import Callable, Sequence

from retinue.settings import Settings


def similarity_for(settings: Settings) -> Callable[[str, Sequence[str]], list[float]]:
    """A function that scores a text against each of the others. The encoder is loaded on its first call."""

    def similarity(text: str, others: Sequence[str]) -> list[float]:
        from retinue.embedded.encoder import encoder_for  # Only the embedded model needs numpy and its files.

        vectors = encoder_for(settings.retinue_embedded_model).encode([text, *others])
        return [float(score) for score in vectors[1:] @ vectors[0]]

    return similarity
