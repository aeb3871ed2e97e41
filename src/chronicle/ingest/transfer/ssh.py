"""Pulls a machine by running `chronicle send` there, through the user's own `ssh`."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import IO

from chronicle.ansi import strip_ansi
from chronicle.errors import ChronicleError
from chronicle.ingest.run import Run, Summary
from chronicle.ingest.transfer import messages
from chronicle.ingest.transfer.receiver import receive
from chronicle.ingest.transfer.stream import Stream, printable
from chronicle.store.archive import Archive

COMMANDS = ("chronicle", "~/.local/bin/chronicle")
"""They are tried in turn. Without a login, the PATH often lacks the folder in which uv and pipx put programs."""
OPTIONS = (
    "ConnectTimeout=15",
    "ServerAliveInterval=15",  # A connection that has gone silent is given up after three of these.
    "ClearAllForwardings=yes",  # A host's tunnels and its command are meant for the user's own logins.
    "RemoteCommand=none",
)
EXIT_SECONDS = 5
SSH_FAILED, NOT_FOUND = 255, 127
NOT_FOUND_WORDS = ("is not recognized as", "Command not found.")
"""The shells of Windows, and csh, have no status of their own for a missing program."""


class NoChronicleError(ChronicleError):
    code = "machine_lacks_chronicle"


def pull_over_ssh(archive: Archive, machine: str, host: str, command: str | None, run: Run) -> Summary:
    *likely, last = [command] if command else COMMANDS
    for each in likely:
        with suppress(NoChronicleError):
            return _pull(archive, machine, host, each, run)
    return _pull(archive, machine, host, last, run)


def _pull(archive: Archive, machine: str, host: str, command: str, run: Run) -> Summary:
    # A pipe would not do for the errors: a shared connection that outlives `ssh` would hold it open.
    with tempfile.TemporaryFile() as errors:
        process, has_greeted = _start(host, command, errors), False
        assert process.stdin
        assert process.stdout
        try:
            run.prompting.set()
            stream = Stream(process.stdout, process.stdin)
            _refuse_other_protocol(host, stream.await_greeting())
            run.prompting.clear()
            has_greeted = True
            return receive(archive, machine, stream.ask, run)
        except EOFError:
            status = _end(process)
            raise _failure(machine, host, status, _last_words(errors), has_greeted=has_greeted) from None
        finally:
            run.prompting.clear()
            _end(process)


def _start(host: str, command: str, errors: IO[bytes]) -> subprocess.Popen[bytes]:
    """`ssh` may ask for a password, or about a new host key, only if someone is there to answer."""
    has_terminal = sys.stdin and sys.stdin.isatty()
    options = OPTIONS if has_terminal else (*OPTIONS, "BatchMode=yes")
    # On Windows the service has no console, so `ssh` would open a window for one.
    flags = 0 if has_terminal else getattr(subprocess, "CREATE_NO_WINDOW", 0)
    arguments = ["ssh", "-T", "-a", "-x", *(f"-o{each}" for each in options), "--", host, f"{command} send"]
    try:
        return subprocess.Popen(
            arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, creationflags=flags
        )
    except FileNotFoundError:
        raise ChronicleError("There is no `ssh` on this machine's PATH. Install OpenSSH's client.") from None


def _end(process: subprocess.Popen[bytes]) -> int:
    """The other side stops by itself once its streams are closed."""
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()
    try:
        return process.wait(EXIT_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        return process.wait()


def _last_words(errors: IO[bytes]) -> str:
    errors.seek(max(errors.seek(0, os.SEEK_END) - 4096, 0))
    return printable(strip_ansi(errors.read().decode(errors="replace")))


def _refuse_other_protocol(host: str, protocol: int) -> None:
    if protocol != messages.PROTOCOL:
        age, place = ("older", "there") if protocol < messages.PROTOCOL else ("newer", "here")
        raise ChronicleError(f"The Chronicle on {host} is {age} than this one. Upgrade it {place}.")


def _failure(machine: str, host: str, status: int, said: str, *, has_greeted: bool) -> ChronicleError:
    said = said or f"ssh ended with status {status}."
    if has_greeted and (status == SSH_FAILED or status < 0):
        return ChronicleError(f"The connection to {host} was lost, and the next pull goes on from there: {said}")
    if status == SSH_FAILED:
        return ChronicleError(f"Can't connect to {host}: {said}")
    if not has_greeted and (status == NOT_FOUND or any(words in said for words in NOT_FOUND_WORDS)):
        return NoChronicleError(
            f"Chronicle was not found on {host}. Install it there, or give its path as "
            f'command = "/path/to/chronicle" under [machines.{machine}] in config.toml.'
        )
    if not has_greeted and "No such command" in said:
        return ChronicleError(f"The Chronicle on {host} is too old to be pulled. Upgrade it there.")
    return ChronicleError(f"Chronicle failed on {host}: {said}")
