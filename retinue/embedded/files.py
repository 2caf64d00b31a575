"""Where the embedding model's files come from."""

import warnings
from pathlib import Path

from retinue.nodes.spec.errors import ModelSetupError, one_line

FILES = ("config.json", "tokenizer.json", "model.safetensors")


def model_folder(source: str) -> Path:
    """A folder as it is, or a model's name on the hub: fetched once, then read from the cache with no network."""
    folder = Path(source).expanduser()
    if not (folder.exists() or folder.is_absolute() or source.startswith(".")):
        folder = _from_hub(source)
    if missing := _missing(folder):
        raise ModelSetupError(
            f"{source} has no {missing[0]}. Set RETINUE_EMBEDDED_MODEL to a folder or model with {', '.join(FILES)}."
        )
    return folder


def _from_hub(name: str) -> Path:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "IProgress not found")  # In Jupyter the progress bar is then plain text.
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, FILES[-1])
        if isinstance(cached, str) and not _missing(Path(cached).parent):
            return Path(cached).parent
        # One by one, so that the progress bar counts bytes and not files.
        return [Path(hf_hub_download(name, file)) for file in FILES][-1].parent
    except Exception as error:  # The hub's client raises its own, its HTTP library's and the system's.
        raise ModelSetupError(
            f"The embedded model {name} could not be downloaded ({one_line(error, 120)}). Check the network, or set "
            "RETINUE_EMBEDDED_MODEL to a folder that holds it, or set OPENAI_API_KEY to use an endpoint."
        ) from error


def _missing(folder: Path) -> list[str]:
    return [file for file in FILES if not (folder / file).is_file()]
