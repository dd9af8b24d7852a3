"""Numba's compiler, as every inner loop of ours uses it."""

import hashlib
import inspect
import logging
from collections.abc import Callable, Iterator, Mapping
from numbers import Number
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.extending import is_jitted

logger = logging.getLogger(__name__)


class _CompilerNotice(event.Listener):
    """Explains a first run's long silence. Numba has no such event for a kernel that is in its cache."""

    is_given = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""  # any code's, not only ours
        if not self.is_given and module.startswith("bnc_hw."):
            self.is_given = True
            logger.info("Compiling inner loops for this machine, each only once. It may take a minute.")

    def on_end(self, _ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompilerNotice())


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, with the machine code cached if there is a folder to keep it in.

    Machine code holds a copy of every kernel and constant that it uses, but Numba watches only the kernel's
    own file. It names the cache after the function, so that name gets a hash of what the file imports.
    """

    def compile_lazily(function: Callable[..., Any]) -> Any:
        imports = hashlib.sha256(b"\n".join(_compiled_in(function.__globals__)))
        function.__qualname__ += f"_{imports.hexdigest()[:8]}"
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # a read-only install with no writable home, as in a container
            return numba.njit(**options)(function)

    return compile_lazily


def _compiled_in(namespace: Mapping[str, Any]) -> Iterator[bytes]:
    """A module's numbers, and the source of the kernels that it imports. Their names cover their imports."""
    for name, value in namespace.items():
        if isinstance(value, Number):
            yield f"{name} = {value!r}".encode()
        elif is_jitted(value) and value.py_func.__globals__ is not namespace:
            yield value.py_func.__qualname__.encode() + Path(inspect.getfile(value.py_func)).read_bytes()
