"""Put the routes together, with the headers and the errors that all of them share."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from retinue.nodes.spec.errors import RetinueError
from retinue.nodes.text.plain_json import encodable
from retinue.web.errors import ApiError, as_api_error
from retinue.web.routes import agui, chat, pages, staff
from retinue.web.service import Service
from retinue.web.settings import WebSettings

MAX_BODY_BYTES = 2_000_000
"""An AG-UI client sends the whole conversation each time."""

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_CODES = {404: "not_found", 413: "too_long"}


def build_app(graph: Any, settings: WebSettings) -> FastAPI:
    service = Service(graph, settings)
    app = FastAPI(
        title="Retinue",
        version=version("retinue"),
        docs_url=None,  # Both of these pages load their scripts from another host.
        redoc_url=None,
        lifespan=service.lifespan,
        max_body_size=MAX_BODY_BYTES,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # They would hold what staff search for.
    )
    app.state.service = service
    for routes in (staff, chat, agui, pages):
        app.include_router(routes.router)
    for kind in (ApiError, RetinueError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _error_response)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=settings.allowed_origins,
        allow_methods=["GET", "POST"],
        allow_headers=["Authorization", "If-None-Match"],
        expose_headers=["ETag", "Retry-After"],
    )
    app.add_middleware(_with_default_headers)
    return app


async def _error_response(request: Request, error: Exception) -> JSONResponse:
    match error:
        case RequestValidationError():  # FastAPI's own answer quotes the input, which may not even be encodable.
            faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:3])
            failure = ApiError(422, "invalid", encodable("; ".join(faults)))
        case HTTPException():
            failure = ApiError(error.status_code, _CODES.get(error.status_code, "invalid"), error.detail)
            failure.headers.update(error.headers or {})
        case _:
            failure = as_api_error(error)
    return JSONResponse(failure.body, failure.status, failure.headers)


def _with_default_headers(app: ASGIApp) -> Callable[[Scope, Receive, Send], Awaitable[None]]:
    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await app(scope, receive, send_with_headers)

    return wrapped
