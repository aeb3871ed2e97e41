"""The `serve` and `desktop` commands."""

from typing import Annotated

import typer

from chronicle.cli.options import opened_archive
from chronicle.cli.panels import Panel
from chronicle.cli.terminal import say
from chronicle.cli.warmup import warm_up_at_terminal
from chronicle.errors import ChronicleError, needs_extra

LOOPBACK = "127.0.0.1"

Port = Annotated[int | None, typer.Option(min=0, max=65535, help="By default, the first free one from 4785 up.")]
Open = Annotated[bool, typer.Option("--open/--no-open", help="Open the app in the browser.")]
Watch = Annotated[bool, typer.Option("--watch", help="Keep the whole archive current, new sessions included.")]

app = typer.Typer()


@app.command(rich_help_panel=Panel.RUN)
def serve(
    port: Port = None,
    host: Annotated[str, typer.Option(help="Any address but a loopback one requires a token.")] = LOOPBACK,
    auth: Annotated[bool, typer.Option("--auth", help="Require a token, as on a shared machine.")] = False,
    watch: Watch = False,
    open_browser: Open = True,
) -> None:
    """Serve the app and its API.

    If Chronicle is running already, open that.
    """
    import threading
    import webbrowser
    from urllib.parse import urlsplit

    from chronicle.server.instance import Instance

    with opened_archive() as archive:
        instance = Instance()
        running = instance.running_url()
        if running and port in (None, urlsplit(running).port) and host == LOOPBACK and not (auth or watch):
            say(f"Chronicle is already running at {running}")
            if open_browser:
                webbrowser.open(running)
            return

        from chronicle.server.memory import staying_small
        from chronicle.server.run import Server

        server = Server(archive, host, port, auth, watch)
        with staying_small(), instance.announcing(server.url):
            say(f"Chronicle is at {server.url}")
            warm_up_at_terminal()
            if open_browser:
                threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
            server.run_until_stopped()


@app.command(rich_help_panel=Panel.RUN)
def desktop(watch: Watch = False) -> None:
    """Open the app in a window of its own."""
    import importlib.util

    if not importlib.util.find_spec("webview"):
        raise ChronicleError(needs_extra("The window", "desktop"))

    from chronicle.cli.window import show_window
    from chronicle.server.instance import Instance
    from chronicle.server.memory import staying_small
    from chronicle.server.run import Server

    with opened_archive() as archive:
        instance = Instance()
        if (running := instance.running_url()) and not watch:
            show_window(running)
            return
        server = Server(archive, watch=watch)
        with staying_small(), instance.announcing(server.url), server.in_background():
            warm_up_at_terminal()
            show_window(server.url)
