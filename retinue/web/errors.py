"""How a failure is told to a client: a status, a `code` for programs and a `detail` for people."""

import logging
import math

from retinue.nodes.spec.errors import (
    InputError,
    ModelError,
    NotWaitingError,
    StoreError,
    ThreadBusyError,
    ThreadOwnerError,
)

logger = logging.getLogger("retinue")

RETRY_SECONDS = 5


class ApiError(Exception):
    def __init__(self, status: int, code: str, detail: str, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.status, self.code, self.detail = status, code, detail
        self.headers = {"Retry-After": str(math.ceil(retry_after))} if retry_after else {}
        if status == 401:
            self.headers["WWW-Authenticate"] = "Bearer"

    @property
    def body(self) -> dict[str, str | int]:
        return {"status": self.status, "code": self.code, "detail": self.detail}


def no_such_thread() -> ApiError:
    """One answer, whether the thread is someone else's or does not exist."""
    return ApiError(404, "not_found", "There is no such conversation.")


def as_api_error(error: Exception) -> ApiError:
    """The text of a failure inside the server may name its files, hosts and settings, so only the log gets it."""
    match error:
        case ApiError():
            return error
        case ThreadOwnerError():
            return no_such_thread()
        case NotWaitingError():
            return ApiError(409, "not_waiting", str(error))
        case InputError():
            return ApiError(422, "invalid", str(error))
        case ThreadBusyError():
            return ApiError(503, "busy", "An earlier message is still being answered.", RETRY_SECONDS)
        case ModelError():
            logger.error("%s", error)
            return ApiError(502, "model", "The model gave no answer. Send the same message again.")
        case StoreError():
            logger.error("%s", error)
            return ApiError(503, "unavailable", "The database cannot be used just now.", RETRY_SECONDS)
    logger.error("A request failed", exc_info=error)
    return ApiError(500, "internal", "Something went wrong. The server's log says what.")
