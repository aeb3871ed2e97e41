"""Serves the built web app. Any path that is not one of its files is a view, which the app routes itself."""

import mimetypes
from pathlib import Path
from typing import Any

from litestar import Request, Response, get
from litestar.concurrency import sync_to_thread

from chronicle.config import env_path
from chronicle.errors import ChronicleError, NotFoundError

mimetypes.add_type("text/javascript", ".js")  # some Windows registries say text/plain


def web_dir() -> Path:
    return (env_path("CHRONICLE_WEB_DIR") or Path(__file__).parent / "static").resolve()


@get(["/", "/{path:path}"], include_in_schema=False)
async def page(request: Request[Any, Any, Any]) -> Response[bytes]:
    return await sync_to_thread(_file_at, request.scope["path"])


def _file_at(path: str) -> Response[bytes]:
    folder = web_dir()
    files = {f"/{file.relative_to(folder).as_posix()}": file for file in folder.rglob("*.*")}
    if path not in files and path.startswith(("/api/", "/assets/")):
        raise NotFoundError(f"There is nothing at {path}.")
    file = files.get(path) or files.get("/index.html")
    if not file:
        raise ChronicleError("The web app is not built. Run `make web` in Chronicle's folder.")
    caching = "max-age=31536000, immutable" if path.startswith("/assets/") else "no-cache"  # their names hold a hash
    return Response(file.read_bytes(), media_type=mimetypes.guess_type(file)[0], headers={"cache-control": caching})
