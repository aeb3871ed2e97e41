"""The `demo` command."""

from typing import Annotated

import typer

from chronicle.cli.commands.serve import Open, Port
from chronicle.cli.options import opened_archive
from chronicle.cli.panels import Panel
from chronicle.cli.terminal import say

app = typer.Typer()


@app.command(rich_help_panel=Panel.RUN)
def demo(
    port: Port = None,
    open_browser: Open = True,
    attached: Annotated[bool, typer.Option(hidden=True, help="Require a token, and stop when the input ends.")] = False,
) -> None:
    """Try Chronicle on a sample, apart from your archive and logs."""
    import os
    import signal
    import subprocess
    import sys
    import threading

    from chronicle import warmup
    from chronicle.demo.sample import SampleProject
    from chronicle.demo.scratch import scratch_home
    from chronicle.server.run import Server

    users_environment = dict(os.environ)
    with scratch_home() as home, opened_archive() as archive:
        server = Server(archive, port=port, auth=attached)
        sample = SampleProject(home)
        sample.import_into(archive)
        # From here on a signal raises nothing, since an exception could leave the warm-up's process running.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        say(f"The demo is at {server.url}")
        if attached:

            def stop_with_input() -> None:
                os.read(sys.stdin.fileno(), 1)
                server.stop()

            threading.Thread(target=stop_with_input, daemon=True).start()
        else:
            say(f"Its project is {sample.project}. Ctrl-C stops the demo and removes it.")
        if open_browser:  # The browser gets the user's environment, or it would use the scratch home as its own.
            opener = [sys.executable, "-P", "-m", "webbrowser", "-t", server.url]
            subprocess.Popen(opener, env=users_environment, stdout=subprocess.DEVNULL, start_new_session=True)
        # Activity, handoff and export redact secrets, and a scratch home has no compiled rules yet.
        warming_up = warmup.in_process(archive.path.parent)
        try:
            server.run_until_stopped(lambda: sample.write_live_actions(archive, server.stopping))
        finally:
            if warming_up:  # If it went on, it would write into the scratch home while that is being removed.
                warming_up.kill()
                warming_up.wait()
