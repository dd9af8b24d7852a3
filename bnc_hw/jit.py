"""Numba's compiler, as every inner loop of ours uses it."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, with the machine code cached if there is a folder to keep it in."""

    def compile_lazily(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # a read-only install with no writable home, as in a container
            return numba.njit(**options)(function)

    return compile_lazily
