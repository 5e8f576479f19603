"""Cores, memory and processes."""

import ctypes
import multiprocessing
import os
import platform
import threading
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
IDLE_SECONDS = 60
"""The subprocess waits so long for more work, since importing torch and its exporter takes longer than a small fit."""


def cores() -> int:
    """The threads that training may use. Libraries' own defaults ignore a container's CPU quota."""
    from joblib import cpu_count

    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()  # a list is for nested levels
    return int(asked) if asked.isdecimal() and int(asked) else cpu_count()


def wait_without_spinning() -> None:
    """OpenMP's threads spin while they wait for each other, so that on a busy machine a training may never end.

    It holds for the runtimes that are loaded from now on, as XGBoost's and torch's are when they are first needed.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")


def release_memory() -> None:
    """The GNU C library keeps what large arrays have freed, unless it is asked."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def run_in_subprocess(function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Call a function in a spawned process: torch and XGBoost bring OpenMP runtimes that can clash."""
    # The standard library's would run a script again unless that guards its `__main__`.
    from joblib.externals.loky import get_reusable_executor

    wait_without_spinning()
    process = get_reusable_executor(1, timeout=IDLE_SECONDS, initializer=end_with_parent)
    return process.submit(function, *args, **kwargs).result()


def end_with_parent() -> None:
    """Make this process exit when the one that spawned it does, however that ends."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=[parent.pid], daemon=True).start()
