"""Database files: private to their owner, and marked with the format that wrote them."""

from pathlib import Path

from retinue.nodes.spec.errors import StoreError


def create_private(path: Path) -> None:
    """SQLite gives its side files the mode of the main one."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)


def check_format(found: object, supported: int, what: str) -> None:
    if not isinstance(found, int):
        raise StoreError(f"{what} has a damaged format version. Restore it from a backup.")
    if found > supported:
        raise StoreError(
            f"{what} has format version {found}, and this Retinue reads up to {supported}. Upgrade Retinue to open it."
        )
