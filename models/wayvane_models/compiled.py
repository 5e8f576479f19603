"""Loops compiled by Numba. A request has a row or a few, for which NumPy's calls cost far more than their work."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])

# Without Numba's runtime no references to arrays are counted. In return, callers allocate the results.
OPTIONS = {"_nrt": False, "error_model": "numpy"}


def compiled(function: F) -> F:
    """Compiled at its first call, and kept on disk. It may use code and constants from its own folder alone."""
    users = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    folder = Path(users or user_cache_path("wayvane") / "compiled") / _digest(
        Path(function.__code__.co_filename).parent
    )
    numba.config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]
    try:
        return numba.njit(function, cache=True, nogil=True, **OPTIONS)  # type: ignore[call-overload]
    except RuntimeError:  # no folder can be written to
        return numba.njit(function, nogil=True, **OPTIONS)  # type: ignore[call-overload]
    finally:
        numba.config.CACHE_DIR = users  # type: ignore[attr-defined]


def compilable(function: F) -> F:
    """Stays a Python function, and compiled code can call it too."""
    return register_jitable(**OPTIONS)(function)


@cache
def _digest(folder: Path) -> str:
    """Numba's cache notices a change in a function's own file, but not in those of the functions that it calls."""
    return hashlib.blake2b(b"".join(map(Path.read_bytes, sorted(folder.glob("*.py")))), digest_size=8).hexdigest()
