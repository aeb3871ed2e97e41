"""The `service` commands."""

import os
from typing import Annotated

import typer

from chronicle.cli.options import Json
from chronicle.cli.panels import Panel
from chronicle.cli.terminal import print_json, say
from chronicle.cli.warmup import warm_up_after
from chronicle.errors import InvalidError

app = typer.Typer()
service = typer.Typer(help="Keep the archive current in the background, from each login on.", no_args_is_help=True)
app.add_typer(service, name="service", rich_help_panel=Panel.RUN)


@service.command()
def install(as_json: Json = False) -> None:
    """Start the archiver now and at each login. Run it again after moving Chronicle or a tool's folder."""
    from chronicle.service import installation

    installation.install()
    status(as_json)


@service.command()
def status(as_json: Json = False) -> None:
    """Show whether the archiver runs, and when the archive was last current. It fails unless all is well."""
    from chronicle.cli.service_status import print_status
    from chronicle.service.status import service_status

    found = service_status()
    if as_json:
        print_json(found)
    else:
        print_status(found)
        if found.installed:
            say(f"  Defined in {found.definition}\n  Logs to {found.log}", "dim")
    raise typer.Exit(found.state != "running")


@service.command()
def uninstall() -> None:
    """Stop the service and remove it. The archive stays."""
    from chronicle.service import installation

    say("The service was removed. The archive stays." if installation.uninstall() else "No service is installed.")


@service.command()
def run(
    env: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Set this variable first.")] = None,
) -> None:
    """What the service runs: `sync --watch` with a log file. It stops when Chronicle is upgraded."""
    from chronicle.memory import use_system_allocator

    use_system_allocator()

    from chronicle.cli.interrupts import stop_on_interrupt
    from chronicle.service.process import run_service
    from chronicle.team.background import pushing_to_team

    for setting in env or ():
        name, equals, value = setting.partition("=")
        if not (name and equals):
            raise InvalidError(f"--env takes NAME=VALUE, not {setting!r}.")
        os.environ[name] = value
    with pushing_to_team():
        run_service(stop_on_interrupt(), after_sync=warm_up_after)
