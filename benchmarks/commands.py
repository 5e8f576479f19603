"""Running `wayvane` as a user does, and what that costs."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

WAYVANE = [sys.executable, "-m", "wayvane"]


class Run(NamedTuple):
    output: str
    seconds: float
    cpu_seconds: float
    gigabytes: float
    """The peak of the largest process."""


def environment(home: Path | str, **settings: str) -> dict[str, str]:
    """None of the user's own settings reach a benchmark."""
    inherited = {name: value for name, value in os.environ.items() if not name.upper().startswith("WAYVANE_")}
    return inherited | {"WAYVANE_HOME": str(home), "WAYVANE_ADMIN_KEY": "benchmark"} | settings


def wayvane(home: Path | str, *words: Any, **settings: str) -> Run:
    with tempfile.TemporaryFile("w+") as output:
        began, env = time.perf_counter(), environment(home, **settings)
        process = subprocess.Popen([*WAYVANE, *map(str, words)], env=env, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, status
        output.seek(0)
        if status:
            raise RuntimeError(output.read())
        gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
        return Run(output.read(), seconds, usage.ru_utime + usage.ru_stime, gigabytes)


def timed(work: Callable[[], object], repeats: int = 1) -> float:
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return min(seconds)
