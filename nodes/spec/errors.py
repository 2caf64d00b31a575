"""The errors that Retinue raises. Each is one line that names the cause and the fix."""


class RetinueError(Exception):
    """Base of every error that Retinue raises on purpose."""


class BuildError(RetinueError, ValueError):
    """An application is declared wrongly. Raised when it is built, never in mid-turn."""


class InputError(RetinueError, ValueError):
    """What the caller passed cannot be used."""


class NotWaitingError(InputError):
    """The review is unknown, has expired, or was decided already."""


class ModelError(RetinueError):
    """The model gave no usable reply."""


class ModelSetupError(ModelError):
    """The model cannot be reached or used until a setting changes."""


class StoreError(RetinueError):
    """A database cannot be read or written. What it held is unharmed."""


class ThreadBusyError(RetinueError, TimeoutError):
    """Another turn held the thread for longer than this one would wait."""


class ThreadOwnerError(RetinueError, PermissionError):
    """The thread belongs to another user."""


def one_line(error: object, longest: int = 300) -> str:
    text = " ".join(str(error).split())
    return text if len(text) <= longest else f"{text[:longest]}…"
