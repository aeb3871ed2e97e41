"""`serve`."""

from typing import Annotated

import typer

from chronicle.cli.options import opened_archive

PANEL = "Run"

Port = Annotated[int | None, typer.Option(min=0, max=65535, help="By default, the first free one from 4785 up.")]
Open = Annotated[bool, typer.Option("--open/--no-open", help="Open the app in the browser.")]

app = typer.Typer()


@app.command(rich_help_panel=PANEL)
def serve(
    port: Port = None,
    host: Annotated[str, typer.Option(help="Any address but a loopback one requires a token.")] = "127.0.0.1",
    auth: Annotated[bool, typer.Option("--auth", help="Require a token, as on a shared machine.")] = False,
    open_browser: Open = True,
) -> None:
    """Serve the app and its API."""
    import threading
    import webbrowser

    from chronicle.cli.terminal import say
    from chronicle.server.run import Server

    with opened_archive() as archive:
        server = Server(archive, host, port, auth)
        say(f"Chronicle is at {server.url}")
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        server.run_until_stopped()
