"""Runs jobs side by side, and hands their results to the one writer through a queue that is bounded in bytes."""

import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Generic, Self, TypeVar

import msgspec

from chronicle.ingest.pipeline import worker
from chronicle.ingest.pipeline.worker import LARGE_FRAME, End, Frame, Job
from chronicle.memory import share_one_heap

Tag = TypeVar("Tag")

MB = 1 << 20
QUEUE_BYTES = 16 * MB
GATHER_SECONDS = 0.5
WORTH_A_WORKER = 8 * MB  # Below this, starting a process takes longer than the reading.
MOST_WORKERS = 4
WORKER = [sys.executable, "-P", "-m", worker.__name__]  # -P keeps the working folder off the import path.


def worker_count(size: int, jobs: int) -> int:
    return min(MOST_WORKERS, os.cpu_count() or 1, jobs, size // WORTH_A_WORKER)


def _widen(pipe: IO[bytes] | None) -> None:
    """Each time that the pipe is full, its worker stops and a thread here takes the GIL from the writer."""
    if sys.platform == "linux" and pipe:
        import fcntl

        with suppress(OSError):  # The user's pipes may have reached their limit.
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, MB)


class WorkerProcess:
    """A process that is started when needed, and again if it dies."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def encoded_batches(self, job: Job) -> Iterator[Frame]:
        try:
            if not self._process:
                # In a group of its own, a worker that is still starting is not hit by the terminal's Ctrl-C.
                self._process = subprocess.Popen(WORKER, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0)
                _widen(self._process.stdout)
            jobs, results = self._process.stdin, self._process.stdout
            assert jobs
            assert results
            worker.send(jobs, msgspec.msgpack.encode(job))
            while frame := worker.receive(results):
                is_waiting = len(frame) >= LARGE_FRAME
                yield frame
                if is_waiting:
                    worker.send(jobs, b"")
        except (EOFError, OSError):
            self.close()
            yield worker.frame_of(End("the process that was reading it died; sync again", lasting=False))

    def kill(self) -> None:
        if process := self._process:
            process.kill()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


class Pool(Generic[Tag]):
    """Databases are read in this process, which has their snapshots. Without workers, all logs are."""

    def __init__(self, jobs: list[tuple[Tag, Job]], workers: int) -> None:
        self._changed = threading.Condition()
        self._frames: list[tuple[Tag, Frame]] = []
        self._size = 0
        self._queued_count = self._stored_count = 0
        self._closed = False
        self._processes = [WorkerProcess() for _ in range(workers)]
        in_process: deque[tuple[Tag, Job]] = deque()
        for_workers: deque[tuple[Tag, Job]] = deque()
        for tag, job in jobs:
            (for_workers if workers and not job.uses_snapshot else in_process).append((tag, job))
        feeds = [
            (in_process, worker.encoded_batches),
            *((for_workers, process.encoded_batches) for process in self._processes),
        ]
        self._threads = [threading.Thread(target=self._feed, args=feed, daemon=True) for feed in feeds]
        self._feeding = len(feeds)

    def __enter__(self) -> Self:
        if self._processes:
            share_one_heap()  # Otherwise each thread would keep the room of the frames that it has passed on.
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for process in self._processes:
            process.kill()
        for thread in self._threads:
            thread.join()
        for process in self._processes:
            process.close()

    def __iter__(self) -> Iterator[list[tuple[Tag, Frame]]]:
        """Yields enough frames at a time to be worth a transaction, and soon enough to show progress."""
        while self._feeding or self._frames:
            with self._changed:
                self._changed.wait_for(lambda: self._size >= QUEUE_BYTES or not self._feeding, GATHER_SECONDS)
                frames, self._frames, self._size = self._frames, [], 0
                taken_count = self._queued_count
                self._changed.notify_all()
            yield frames
            with self._changed:
                self._stored_count = taken_count
                self._changed.notify_all()

    def _feed(self, jobs: deque[tuple[Tag, Job]], read: Callable[[Job], Iterator[Frame]]) -> None:
        try:
            while taken := self._next_of(jobs):
                tag, job = taken
                for frame in read(job):
                    if not self._put(tag, frame):
                        return
        finally:
            with self._changed:
                self._feeding -= 1
                self._changed.notify_all()

    def _next_of(self, jobs: deque[tuple[Tag, Job]]) -> tuple[Tag, Job] | None:
        with self._changed:
            return jobs.popleft() if jobs and not self._closed else None

    def _put(self, tag: Tag, frame: Frame) -> bool:
        """Waits until the queue has room again, or a large frame is stored. Returns whether more frames are wanted."""
        with self._changed:
            self._frames.append((tag, frame))
            self._size += len(frame)
            self._queued_count += 1
            awaited = self._queued_count if len(frame) >= LARGE_FRAME else 0
            if self._size >= QUEUE_BYTES or awaited:
                self._changed.notify_all()
                self._changed.wait_for(
                    lambda: self._closed or (self._size < QUEUE_BYTES and self._stored_count >= awaited)
                )
            return not self._closed
