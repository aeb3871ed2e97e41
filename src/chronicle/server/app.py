"""Builds the Litestar app from the routes, the web app and the error handler."""

import importlib
import logging
import pkgutil
import threading
from importlib.metadata import version
from typing import Any

import msgspec
from litestar import Litestar, Request, Response, Router, get
from litestar.datastructures import CacheControlHeader
from litestar.di import Provide
from litestar.exceptions import HTTPException, NotFoundException, ValidationException
from litestar.handlers import HTTPRouteHandler
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin

from chronicle import warmup
from chronicle.errors import ChronicleError, ConflictError, InvalidError, NotFoundError
from chronicle.live.watchers import Watchers
from chronicle.server import routes, web_app
from chronicle.server.import_tracker import ImportTracker
from chronicle.server.model_download import ModelDownload
from chronicle.store.archive import Archive, DatabaseError, explain

REQUEST_LIMIT = 4 << 20
STATUSES = {InvalidError: 400, NotFoundError: 404, ConflictError: 409}


class Failure(msgspec.Struct):
    status_code: int
    detail: str
    code: str = "invalid"
    values: dict[str, str] = {}


def create_app(archive: Archive, stopping: threading.Event | None = None) -> Litestar:
    """Builds the app. Routes may ask for any of the `services` by name. `stopping` is set at shutdown."""
    stopping = stopping or threading.Event()
    services = {
        "archive": archive,
        "imports": ImportTracker(stopping, after_run=lambda: warmup.in_thread(archive, stopping)),
        "watchers": Watchers(archive),
        "model_download": ModelDownload(),
        "stopping": stopping,
    }
    modules = (
        importlib.import_module(f"{routes.__name__}.{each.name}") for each in pkgutil.iter_modules(routes.__path__)
    )
    handlers = [each for module in modules for each in vars(module).values() if isinstance(each, HTTPRouteHandler)]
    api = Router("/api", route_handlers=[openapi_document, *handlers], cache_control=CacheControlHeader(no_store=True))

    def failure(request: Request[Any, Any, Any], error: Exception) -> Response[Failure]:
        if isinstance(error, NotFoundException):
            error = NotFoundError(f"There is nothing at {request.scope['path']}.")
        elif isinstance(error, RecursionError) and request.method != "GET":
            error = InvalidError("The request is nested too deeply.")
        answer = _failure(explain(error, archive.path) if isinstance(error, DatabaseError) else error)
        return Response(answer, status_code=answer.status_code, headers=getattr(error, "headers", None))

    app = Litestar(
        [api, web_app.page],
        dependencies={name: _providing(service) for name, service in services.items()},
        exception_handlers={Exception: failure},
        request_max_body_size=REQUEST_LIMIT,
        logging_config=None,
        openapi_config=OpenAPIConfig(
            "Chronicle",
            version("chronicle-sessions"),
            render_plugins=[JsonRenderPlugin()],  # Litestar's other plug-ins load scripts from a CDN.
            use_handler_docstrings=True,
        ),
    )
    app.state.update(services)
    return app


@get("/openapi.json", include_in_schema=False, sync_to_thread=True)
def openapi_document(request: Request[Any, Any, Any]) -> dict[str, Any]:
    return request.app.openapi_schema.to_schema()


def _providing(service: object) -> Provide:
    return Provide(lambda: service, sync_to_thread=False)


def _failure(error: Exception) -> Failure:
    match error:
        case ChronicleError():
            return Failure(STATUSES.get(type(error), 503), str(error), error.code, error.values)
        # This is how Litestar reports an empty body.
        case ValidationException(extra=[{"key": "data", "message": "'data'"}]):
            return Failure(400, "The request needs a JSON body.")
        case ValidationException(extra=list() as faults):
            return Failure(400, "; ".join(f"{fault.get('key', 'body')}: {fault['message']}" for fault in faults))
        case HTTPException(status_code=413):
            return Failure(413, f"A request can have up to {REQUEST_LIMIT >> 20} MB.")
        case HTTPException():
            return Failure(error.status_code, error.detail)
    logging.getLogger(__name__).error("A request failed", exc_info=error)
    return Failure(500, "Chronicle ran into a fault of its own. The terminal that runs it has the details.", "internal")
