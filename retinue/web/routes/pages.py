"""The pages, the files that they load, and the health check."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel

from retinue.nodes.text.typed_decisions import DECISION_PATTERNS
from retinue.web.errors import ApiError
from retinue.web.routes.access import Served

STATIC = Path(__file__).parents[1] / "static"

_OWN_FILES = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'"
)
# With no policy for trusted types, the browser refuses any attempt to turn text into markup.
_STRICT = f"{_OWN_FILES}; style-src 'self'; require-trusted-types-for 'script'; trusted-types 'none'"
# The trace is markup that the server has escaped, and places its bars with style attributes.
_TRACE = f"{_OWN_FILES}; style-src 'self' 'unsafe-inline'; frame-ancestors 'self'"
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

router = APIRouter(tags=["pages"])


class Site(BaseModel):
    name: str
    is_desk: bool
    guests: bool
    max_message_chars: int
    decision_patterns: dict[str, str]


@router.get("/")
async def chat_page(service: Served) -> FileResponse:
    sites = " ".join(["'self'", *service.settings.allowed_origins])
    return _page("chat.html", f"{_STRICT}; frame-ancestors {sites}")


@router.get("/staff")
async def staff_page() -> FileResponse:
    return _page("staff.html", f"{_STRICT}; frame-src 'self'; frame-ancestors 'none'")


@router.get("/trace", include_in_schema=False)
async def trace_page() -> FileResponse:
    return _page("trace.html", _TRACE)


@router.get("/widget.js")
def widget_script() -> FileResponse:
    return static_file("widget.js")


@router.get("/static/{name:path}", include_in_schema=False)
def static_file(name: str) -> FileResponse:
    """By a list of what is there, so that no spelling of a path can lead elsewhere."""
    files = {each.relative_to(STATIC).as_posix(): each for each in STATIC.rglob("*") if each.suffix in _MEDIA_TYPES}
    if (file := files.get(name)) is None:
        raise ApiError(404, "not_found", "There is no such file.")
    return FileResponse(file, headers={"Cache-Control": "no-cache"}, media_type=_MEDIA_TYPES[file.suffix])


@router.get("/api/site")
async def describe_site(service: Served) -> Site:
    """What the pages need before anyone has signed in."""
    return Site(
        name=service.terms.name,
        is_desk=service.orders is not None,
        guests=service.settings.guests,
        max_message_chars=service.quotas.max_message_chars,
        decision_patterns={kind: pattern.pattern for kind, pattern in DECISION_PATTERNS.items()},
    )


@router.get("/healthz")
def health(service: Served) -> dict[str, str]:
    """It fails with 503 while the thread store cannot be read."""
    service.records.thread("")
    return {"status": "ok"}


def _page(name: str, policy: str) -> FileResponse:
    return FileResponse(STATIC / name, headers={"Content-Security-Policy": policy})
