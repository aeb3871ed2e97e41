"""Prints the OpenAPI document, from which the web app's types are generated."""

import json
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from chronicle.server.app import create_app
from chronicle.store.archive import Archive


def document() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder, closing(Archive(Path(folder))) as archive:
        return create_app(archive).openapi_schema.to_schema()


if __name__ == "__main__":
    print(json.dumps(document(), indent=2, sort_keys=True))
