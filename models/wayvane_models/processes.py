"""Cores, memory and processes."""

import ctypes
import multiprocessing
import os
import platform
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Executor
from concurrent.futures.process import BrokenProcessPool
from functools import cached_property
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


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


class Subprocess:
    """A spawned process for torch, whose OpenMP runtime can clash with XGBoost's. It starts when it is needed."""

    def __init__(self, idle_seconds: float | None = None) -> None:
        self.idle_seconds = idle_seconds

    def call(self, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        wait_without_spinning()
        # Loky warns if work comes as its process retires. Made an error, that would leave the work waiting for ever.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        try:
            return self._executor.submit(function, *args, **kwargs).result()
        except BrokenProcessPool:
            vars(self).pop("_executor", None)
            raise

    @cached_property
    def _executor(self) -> Executor:
        """The standard library's would run a script again unless that guards its `__main__`."""
        from joblib.externals.loky import ProcessPoolExecutor

        return ProcessPoolExecutor(1, timeout=self.idle_seconds, initializer=end_with_parent)


run_in_subprocess = Subprocess(idle_seconds=60).call
"""For fits. It waits for more, since importing torch and its exporter takes longer than a small one."""


def end_with_parent() -> None:
    """Make this process exit when the one that spawned it does, however that ends."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=[parent.pid], daemon=True).start()
