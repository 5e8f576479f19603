"""Whether the database answers, and whether an import would find a place on disk."""

import shutil
import tempfile
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from wayvane.errors import Unavailable
from wayvane.home import Home

ANSWER_SECONDS = 5
"""A database that takes longer over `SELECT 1` counts as frozen."""
WRITE_CHECK_SECONDS = 2
MIN_FREE_MB = 8


class Monitor:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.unreachable: str | None = None
        self.unwritable: str | None = None
        self._threads = ThreadPoolExecutor(2, "monitor")
        self._writing: Future[None] | None = None
        self._write_checked = 0.0

    def check(self) -> None:
        """Returns within seconds, whatever state the database is in."""
        ping = self._threads.submit(self.home.database.ping)
        if wait([ping], ANSWER_SECONDS).done:
            self.unreachable = str(error) if (error := ping.exception()) else None
        else:
            self.unreachable = f"The database has not answered for {ANSWER_SECONDS} s."
            ping.cancel()
            self.home.database.hang_up()
        due = time.monotonic() > self._write_checked + WRITE_CHECK_SECONDS
        if due and (self._writing is None or self._writing.done()):  # it waits its turn behind an import
            self._write_checked, self._writing = time.monotonic(), self._threads.submit(self._check_writing)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _check_writing(self) -> None:
        problem = _disk_problem(self.home.settings.home) or _disk_problem(Path(tempfile.gettempdir()))
        try:
            if problem is None:
                self.home.database.try_writing()
        except Unavailable as refusal:
            problem = f"Writes fail. {refusal.detail}"
        self.unwritable = problem


def _disk_problem(folder: Path) -> str | None:
    try:
        if shutil.disk_usage(folder).free < MIN_FREE_MB << 20:
            return f"The disk of {folder} is full: less than {MIN_FREE_MB} MB is free."
        with tempfile.TemporaryFile(dir=folder) as probe:  # a quota does not show in the free space
            probe.write(bytes(1 << 18))
    except OSError as error:
        return f"{folder} cannot be written to: {error.strerror}."
    return None
