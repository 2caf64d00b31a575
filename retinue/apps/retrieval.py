"""What research and the desk's help pages need of the embedded model."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from retinue.graphs.research.ranking import Similarity
from retinue.graphs.support.help_pages import HelpPages
from retinue.nodes.keyless.model import is_keyless
from retinue.settings import Settings

VECTORS_KEPT = 50_000


def help_pages(settings: Settings, model: object, folder: Path | None) -> HelpPages:
    """A language model reads the sections' names itself, so the embedded model is never loaded for it."""
    return HelpPages(folder, similarity_to_documents(settings) if is_keyless(model) else None)


def similarity_to_documents(settings: Settings) -> Similarity:
    """The documents' vectors are computed once and kept. A question's never reaches the disk."""
    known: dict[str, Any] = {}

    @lru_cache(maxsize=256)
    def asked(text: str) -> Any:
        from retinue.embedded.encoder import encoder_for  # Only the embedded model needs numpy and its files.

        return encoder_for(settings.retinue_embedded_model).encode([text])[0]

    def similarity(text: str, others: Sequence[str]) -> list[float]:
        from retinue.embedded.encoder import encoder_for
        from retinue.embedded.vector_cache import example_vectors

        nonlocal known
        known = vectors = known if len(known) < VECTORS_KEPT else {}
        if new := [each for each in others if each not in vectors]:
            vectors.update(zip(new, example_vectors(encoder_for(settings.retinue_embedded_model), new), strict=True))
        return [float(vectors[each] @ asked(text)) for each in others]

    return similarity
