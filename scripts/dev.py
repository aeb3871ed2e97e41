"""`make dev`: restarts the server when the Python changes, while Vite reloads the page when the web app does."""

import shlex
import subprocess
import sys
from pathlib import Path

from watchfiles import PythonFilter, run_process

ROOT = Path(__file__).resolve().parents[1]
API_PORT = "4784"  # where web/vite.config.ts sends /api

if __name__ == "__main__":
    vite = ["node", "node_modules/vite/bin/vite.js", *sys.argv[1:]]
    with subprocess.Popen(vite, cwd=ROOT / "web") as page:
        try:
            server = shlex.join([sys.executable, "-m", "chronicle", "serve", "--no-open", "--port", API_PORT])
            run_process(ROOT / "src", target=server, target_type="command", watch_filter=PythonFilter())
        finally:
            page.terminate()
