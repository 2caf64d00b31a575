"""What a route is given: the service, and who is asking. No cookie is read, so no other site can act for a user."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import AfterValidator, Field

from retinue.graphs.support.desk import is_guest
from retinue.nodes.spec.errors import InputError
from retinue.web.errors import ApiError
from retinue.web.service import Service
from retinue.web.tokens import Identity, verify

_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(bearerFormat="JWT", auto_error=False))]


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]


async def _anyone(service: Served, bearer: _Bearer) -> Identity:
    if bearer is None:
        raise ApiError(401, "unauthorized", "Send a token, as Authorization: Bearer TOKEN.")
    try:
        identity = verify(service.secret, bearer.credentials)
    except InputError as error:
        raise ApiError(401, "unauthorized", str(error)) from None
    if is_guest(identity.user_id) and not service.settings.guests:
        raise ApiError(401, "unauthorized", "This server takes no guests.")
    return identity


Anyone = Annotated[Identity, Depends(_anyone)]


async def _staff(identity: Anyone) -> Identity:
    if identity.role != "staff":
        raise ApiError(403, "forbidden", "This is for staff.")
    return identity


StaffMember = Annotated[Identity, Depends(_staff)]


def writable_thread(thread: str) -> str:
    """Staff must be able to put it into a URL's path."""
    if not 0 < len(thread) <= 200 or not thread.isprintable() or "/" in thread or thread in (".", ".."):
        raise ValueError("a conversation's id has 1 to 200 printable characters, and no slash")
    return thread


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


WritableThread = Annotated[str, AfterValidator(writable_thread)]
MessageId = Annotated[str, Field(min_length=1, max_length=200, coerce_numbers_to_str=True)]
Words = Annotated[str, Field(min_length=1), AfterValidator(_not_blank)]
