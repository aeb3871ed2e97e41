"""Gives memory back to the system after a large sync or record, so that a process that runs all day stays small."""

import gc
import os
import sys

_M_ARENA_MAX = -8  # This is from glibc's malloc.h.


def use_system_allocator() -> None:
    """Starts this program again in the same process, with the C library's allocator in place of Python's.

    Python returns a megabyte only when all of it is free, so the few objects that outlast a rescan would hold on to
    half of what it used. The allocator can only be chosen at the start, and Windows can't start a process again.
    """
    if sys.platform != "win32" and "PYTHONMALLOC" not in os.environ:
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {"PYTHONMALLOC": "malloc"})


def share_one_heap() -> None:
    """Call it before threads start.

    glibc gives each thread a heap of its own. That grows to the most that the thread ever needed at once, and
    `release_memory` can't shorten it.
    """
    _call_glibc("mallopt", _M_ARENA_MAX, 1)


def release_memory() -> None:
    gc.collect()  # A sync leaves reference cycles that hold its sessions, and an idle process never collects.
    trim_heap()


def trim_heap() -> None:
    _call_glibc("malloc_trim", 0)  # glibc keeps what was freed until it is asked.


def _call_glibc(name: str, *arguments: int) -> None:
    """Does nothing with any other C library."""
    import ctypes  # Every command loads this module, and few need this.

    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
