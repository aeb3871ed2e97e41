"""Serves the built web app. Any path that is not one of its files is a view, which the app routes itself."""

import mimetypes
from pathlib import Path
from typing import Any

from litestar import Request, Response, get

from chronicle.config import env_path
from chronicle.errors import ChronicleError, NotFoundError

mimetypes.add_type("text/javascript", ".js")  # some Windows registries say text/plain


def web_dir() -> Path:
    return (env_path("CHRONICLE_WEB_DIR") or Path(__file__).parent / "static").resolve()


@get(["/", "/{path:path}"], include_in_schema=False, sync_to_thread=True)
def page(request: Request[Any, Any, Any]) -> Response[bytes]:
    folder, path = web_dir(), request.scope["path"]
    files = {f"/{file.relative_to(folder).as_posix()}": file for file in folder.rglob("*.*")}
    if path not in files and path.startswith(("/api/", "/assets/")):
        raise NotFoundError(f"There is nothing at {path}.")
    file = files.get(path) or files.get("/index.html")
    if not file:
        raise ChronicleError("The web app is not built. Run `make web` in Chronicle's folder.")
    caching = "max-age=31536000, immutable" if path.startswith("/assets/") else "no-cache"  # their names hold a hash
    return Response(file.read_bytes(), media_type=mimetypes.guess_type(file)[0], headers={"cache-control": caching})
