"""A module that answers requests in a process of its own, so that it holds no interpreter of ours.

`multiprocessing` would fork a process that has threads, or else run the caller's script again.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from importlib import import_module
from typing import Any

from samestory.errors import SamestoryError


class Child:
    """Runs `module`, which calls `serve`. Safe to ask from many threads."""

    def __init__(self, module: str, *arguments: object) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-Pm", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent, which may drain first.
        )
        self._sending, self._receiving = threading.Lock(), threading.Lock()
        _widen(self._process.stdin, self._process.stdout)
        self._send(arguments)

    def ask(self, *request: object) -> Any:
        """Return the answer, or raise the child's SamestoryError, or Ended."""
        try:
            answer = self._exchange(request)
        except KeyboardInterrupt:
            self.close()  # A notebook goes on, and its next request would get this one's answer.
            raise
        if isinstance(answer, SamestoryError):
            raise answer
        return answer

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()

    def _exchange(self, request: object) -> Any:
        # The next request is sent while this one is worked on, and answers are read in turn.
        with self._sending:
            self._send(request)
            self._receiving.acquire()
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, ValueError, pickle.UnpicklingError):
            raise Ended("a child process ended") from None
        finally:
            self._receiving.release()

    def _send(self, message: object) -> None:
        # Reading the answer finds that the child has ended, or was closed.
        with suppress(BrokenPipeError, ValueError):
            self._process.stdin.write(pickle.dumps(message))
            self._process.stdin.flush()


class Ended(Exception):
    """The child will answer no more."""


def _widen(*pipes: Any) -> None:
    """Make room for a batch of articles, so that neither side waits for the other to read."""
    # Only Linux can, and it may have a lower limit.
    with suppress(ImportError, AttributeError, OSError):
        fcntl = import_module("fcntl")
        for pipe in pipes:
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**20)


def serve(opened: Callable[..., AbstractContextManager[Callable[..., object]]]) -> None:
    """Be the child. `opened` takes its arguments, and yields what answers each request."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get into the replies.
    gc.set_threshold(100_000)
    with suppress(EOFError, BrokenPipeError), opened(*pickle.load(sys.stdin.buffer)) as answer:
        while True:
            request = pickle.load(sys.stdin.buffer)
            try:
                reply = answer(*request)
            except SamestoryError as error:
                reply = error
            replies.write(pickle.dumps(reply))
            replies.flush()
