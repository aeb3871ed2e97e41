"""A server that runs all day gives memory back after work, and does nothing while it is idle."""

import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import apsw
import pytest

from chronicle.server import memory

# Each thread allocates while the others are alive. glibc then lists its heaps on standard error.
THREADS = """
import ctypes, threading
from chronicle.server.memory import staying_small

with staying_small():
    together = threading.Barrier(4)
    threads = [threading.Thread(target=lambda: (bytearray(10_000), together.wait())) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    ctypes.CDLL(None).malloc_stats()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only glibc gives each thread a heap.")
def test_the_threads_share_one_heap():
    assert subprocess.run([sys.executable, "-c", THREADS], capture_output=True, check=True).stderr.count(b"Arena") == 1


def test_memory_is_given_back_after_work_and_not_while_idle(monkeypatch):
    clock, released, collected = SimpleNamespace(now=0), [], []
    cpu_at_each_check = [0.01, 0.02, 4, 4.01, 4.02, 4.08, 4.2]

    def wait(seconds):
        if not cpu_at_each_check:
            return True
        clock.now = cpu_at_each_check.pop(0)
        return False

    monkeypatch.setattr(memory, "time", SimpleNamespace(process_time=lambda: clock.now))
    monkeypatch.setattr(memory, "release_unused", lambda: released.append(clock.now))
    monkeypatch.setattr(memory, "gc", SimpleNamespace(collect=lambda: collected.append(clock.now)))
    memory.release_after_work(SimpleNamespace(wait=wait))
    assert (released, collected) == ([4, 4.2], [4])


def test_a_waiting_threads_page_cache_is_emptied_but_not_that_of_a_transaction(archive):
    def cached_bytes():
        return archive.connection.status(apsw.SQLITE_DBSTATUS_CACHE_USED)[0]

    def release_from_another_thread():
        with ThreadPoolExecutor(1) as other:
            other.submit(memory.release_unused).result()

    with archive.reading():
        archive.rows("PRAGMA quick_check")
        filled = cached_bytes()
        release_from_another_thread()
        assert cached_bytes() == filled
    release_from_another_thread()
    assert cached_bytes() < filled / 4
