"""Loops compiled by Numba. A request has a row or a few, for which NumPy's calls cost far more than their work."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])

LIBRARY = Path(__file__).parents[1]
# Without Numba's runtime no references to arrays are counted. In return, callers allocate the results.
OPTIONS = {"_nrt": False, "error_model": "numpy"}


class _Cache(FunctionCache):
    """A file that is damaged or cannot be written costs a compilation, and no more."""

    def load_overload(self, *signature: Any) -> Any:
        try:
            return super().load_overload(*signature)  # type: ignore[no-untyped-call]
        except Exception:  # unpickling can raise anything
            with suppress(OSError):
                self.flush()  # type: ignore[no-untyped-call]
            return None

    def save_overload(self, *compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(*compiled)  # type: ignore[no-untyped-call]


def compiled(function: F) -> F:
    """Compiled at its first call, and kept on disk. It may use the code of its own subpackage and of `core`."""
    return _cached(function, OPTIONS)


def allocating(function: F) -> F:
    """The same, for code that arranges many rows at once and makes its own arrays."""
    return _cached(function, OPTIONS | {"_nrt": True})


def _cached(function: F, options: dict[str, Any]) -> F:
    dispatcher = numba.njit(function, nogil=True, **options)
    config: Any = numba.config
    users, digest = config.CACHE_DIR, _digest(Path(function.__code__.co_filename))
    config.CACHE_DIR = str(Path(users or user_cache_path("wayvane") / "compiled") / digest)
    try:
        with suppress(RuntimeError):  # no folder can be written to
            dispatcher._cache = _Cache(function)  # type: ignore[no-untyped-call]
    finally:
        config.CACHE_DIR = users
    return dispatcher


def compilable(function: F) -> F:
    """Stays a Python function, and compiled code can call it too."""
    return register_jitable(**OPTIONS)(function)


@cache
def _digest(file: Path) -> str:
    """Numba's cache notices a change in a function's own file, but not in those of the functions that it calls."""
    task = LIBRARY / file.relative_to(LIBRARY).parts[0] if file.is_relative_to(LIBRARY) else file.parent
    sources = sorted({source for folder in (task, LIBRARY / "core") for source in folder.rglob("*.py")})
    return hashlib.blake2b(b"".join(map(Path.read_bytes, sources)), digest_size=8).hexdigest()
