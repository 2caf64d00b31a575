"""A tool that signs in whoever is named."""

from retinue import Caller, Result, ThreadOwnerError


def enter(name: str, caller: Caller) -> Result:
    """Sign in."""
    try:
        caller.sign_in(name)
    except ThreadOwnerError:
        return Result.failed("Refused.")
    return Result.success("Welcome.")
