"""Scratch folders that do not outlast their use. Those of a killed process go when the next one is made."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

PREFIX, LOCK, LOCKED = ".wayvane-scratch-", ".lock", ".locked"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """In `parent`, or else in the system's temporary folder. It is empty, but for hidden files."""
    sweep(parent)
    with tempfile.TemporaryDirectory(prefix=PREFIX, dir=parent) as name, FileLock(Path(name, LOCK)):
        Path(name, LOCKED).touch()
        yield Path(name)


def sweep(parent: Path | None = None) -> None:
    """Remove the scratch folders whose lock nobody holds."""
    for marker in (parent or Path(tempfile.gettempdir())).glob(f"{PREFIX}*/{LOCKED}"):
        with suppress(OSError), FileLock(marker.with_name(LOCK), blocking=False):
            shutil.rmtree(marker.parent)
