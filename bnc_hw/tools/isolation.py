"""Calling a function in another process, so that it can be stopped on time and its crash harms nothing else.

Threads cannot be stopped, and Dask's workers may not use `multiprocessing`, so these are plain child
processes. Each is kept for the next call, because importing our libraries takes seconds.
"""

import os
import pickle
import pkgutil
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from typing import Any, BinaryIO

# One process has one core. That also keeps floating-point sums in the same order on every machine.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "PJRT_NPROC"), "1")


class _Child:
    def __init__(self, owner: str, function: str) -> None:
        self.purpose, self.busy, self._ready = (owner, function), True, False
        self._scratch = tempfile.mkdtemp(prefix="bnc-hw-")
        paths = {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": self._scratch}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, function, self._scratch],
            env={**os.environ, **_ONE_THREAD, **paths},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,  # Ctrl-C is for the parent, which then stops its children
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, arguments: tuple[Any, ...], timeout: float) -> dict[str, Any]:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            self._process.kill()

        timer = threading.Timer(timeout, expire)
        try:
            self._ready = self._ready or pickle.load(answers)  # the imports are not on the clock
            timer.start()
            pickle.dump(arguments, requests)
            requests.flush()
            return dict(pickle.load(answers))
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            status = self._process.wait()
            if expired.is_set():
                return {"failure": f"it took more than {timeout:g} s", "timeout": timeout}
            ending = f"exit code {status}" if status >= 0 else f"signal {-status} (out of memory?)"
            return {"failure": f"its process ended with {ending}"}
        finally:
            timer.cancel()

    def stop(self) -> None:
        with suppress(OSError), self._process:  # closing a pipe that nobody reads can fail
            self._process.kill()
        shutil.rmtree(self._scratch, ignore_errors=True)


_children: list[_Child] = []
_lock = threading.Lock()


def call_isolated(owner: str, function: str, timeout: float, *arguments: Any) -> dict[str, Any]:
    """Call "module:function" in a process of this `owner`. Calls from several threads run side by side.

    The function returns a dict. If it never does, the dict has a `failure`, and a `timeout` if it ran out.
    """
    with _lock:
        # An owner that was killed could not stop its processes, so the next one does.
        for child in [child for child in _children if not child.busy]:
            if child.purpose != (owner, function) or not child.alive:
                _children.remove(child)
                child.stop()
        if all(child.busy for child in _children):
            _children.append(child := _Child(owner, function))
        else:
            child = next(child for child in _children if not child.busy)
            child.busy = True
    try:
        return child.call(arguments, timeout)
    finally:
        child.busy = False


def stop_isolated(owner: str) -> None:
    """End this owner's processes, busy or not."""
    with _lock:
        for child in [child for child in _children if child.purpose[0] == owner]:
            _children.remove(child)
            child.stop()


def _serve(function_name: str, scratch: str) -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not garble an answer
    calls: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()
    requests = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    # On Windows, a library that loads waits for any thread that reads standard input. So that becomes the
    # null device, and the imports come before the thread.
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    function, answer = pkgutil.resolve_name(function_name), True
    threading.Thread(target=_listen, args=(requests, calls, scratch), daemon=True).start()
    while True:
        pickle.dump(answer, answers)
        answers.flush()
        answer = function(*calls.get())


def _listen(requests: BinaryIO, calls: "queue.SimpleQueue[tuple[Any, ...]]", scratch: str) -> None:
    """The pipe closes when the parent dies, however it dies. This process then ends too, even in mid-call."""
    try:
        while True:
            calls.put(pickle.load(requests))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
