"""The name that tells an application from others on the same thread store."""

import uuid

from retinue.nodes.spec.errors import BuildError

_TEMPORARY = "temporary:"


def check_application(name: str) -> None:
    if not isinstance(name, str):
        raise BuildError(f"application must be a name, such as 'eu-shop', not a {type(name).__name__}.")


def temporary_name() -> str:
    """For an application that must not be taken for another, and has nothing lasting to be named after."""
    return f"{_TEMPORARY}{uuid.uuid4().hex}"


def is_temporary(name: str) -> bool:
    """No other process, and no restart of this one, will have this name."""
    return name.startswith(_TEMPORARY)


def lasting_name(name: str) -> str:
    """For what must be found again after a restart. All temporary names share one."""
    return _TEMPORARY if is_temporary(name) else name
