"""Say how to install an optional part when its import fails."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distributions

from retinue.nodes.spec.errors import BuildError


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Put the imports of an extra's packages inside this block."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise BuildError(
            f"This needs the extra [{extra}], since {error.name} is not installed. {how_to_install(extra)}"
        ) from error


def how_to_install(extra: str) -> str:
    """From where pip got this copy, since the name alone would be looked up in a registry."""
    installed = next(iter(distributions(name="retinue")), None)
    origin = json.loads((installed and installed.read_text("direct_url.json")) or "{}")
    if not origin or origin.get("dir_info", {}).get("editable"):
        return f'In the checkout, run: pip install -e ".[{extra}]"'
    source = origin["url"]
    if vcs := origin.get("vcs_info"):
        # The pip that comes with Python 3.11 refuses a repository's URL that has no host.
        source = f"{vcs['vcs']}+{source.replace('file:///', 'file://localhost/', 1)}@{vcs['commit_id']}"
    return f'Run: pip install "retinue[{extra}] @ {source}"'
