"""What a training learns from: the store's rows or a user's files, in memory or on disk."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from wayvane.errors import Invalid
from wayvane.home import Home
from wayvane.ingest import writing
from wayvane.ingest.importing import import_files
from wayvane.ingest.kinds import KINDS
from wayvane.ingest.options import ImportOptions
from wayvane.registry.artifacts import Source
from wayvane.scratch import scratch_folder
from wayvane.store.tables import SHAPES
from wayvane.tasks.task import Task
from wayvane_models.engine import Engine
from wayvane_models.training import Progress

DAYS_AT_ONCE = 28


@dataclass(frozen=True)
class Setup:
    """By default, training reads the store and runs on this machine."""

    files: Sequence[tuple[str, Path]] = ()
    """In place of the stored rows of the task's first kind."""
    reading: ImportOptions = field(default_factory=ImportOptions)
    engine: Engine = field(default_factory=Engine)


class TrainingSet(NamedTuple):
    history: Any
    sources: dict[str, Source]
    simulated: bool
    notes: list[str]


@contextmanager
def training_set(home: Home, task: Task[Any, Any], setup: Setup, progress: Progress) -> Iterator[TrainingSet]:
    simulated = home.observations.simulated(task.kinds[bool(setup.files) :])
    if task.archive is None:
        frames = frames_of(home, task)
        yield TrainingSet(task.history(frames), {k: _source(k, [rows]) for k, rows in frames.items()}, simulated, [])
        return
    with scratch_folder() as scratch:
        staging, notes = ParquetStaging(scratch), []
        for kind in task.kinds:
            if setup.files and kind == task.kinds[0]:
                read = import_files(home, KINDS[kind], setup.files, setup.reading, progress, into=staging)
                notes.append(f"The {kind} came from {len(read.files):,} file(s), less {read.rejected:,} bad row(s).")
                notes += read.warnings
            else:
                staging.write(kind, _stored(home, kind))
        if not staging.files[task.kinds[0]]:
            raise Invalid(f"There are no {task.kinds[0]} to train on.")
        yield TrainingSet(task.archive(staging.files, setup.engine), staging.sources, simulated, notes)


def frames_of(home: Home, task: Task[Any, Any], first: date | None = None) -> dict[str, pl.DataFrame]:
    """In key order, so that the model does not depend on the order of imports."""
    return {kind: home.observations.read(kind, first).sort(SHAPES[kind].key) for kind in task.kinds}


class ParquetStaging:
    """Takes rows as the store does, and keeps them as Parquet files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: dict[str, list[Path]] = defaultdict(list)
        self.sources: dict[str, Source] = {}

    def write(self, kind: str, batches: Iterable[pl.DataFrame], **_: bool) -> Counter[str]:
        self.sources[kind] = _source(kind, (self._kept(kind, batch) for batch in batches if len(batch)))
        return Counter(added=self.sources[kind].rows)

    def _kept(self, kind: str, batch: pl.DataFrame) -> pl.DataFrame:
        rows = batch.cast(SHAPES[kind].schema).sort(SHAPES[kind].key)
        self.files[kind].append(path := self.folder / f"{kind}-{len(self.files[kind])}.parquet")
        writing.stage(rows, path)
        return rows


def _stored(home: Home, kind: str) -> Iterator[pl.DataFrame]:
    if span := home.observations.span(kind):
        for days in range(0, (span[1] - span[0]).days + 1, DAYS_AT_ONCE):
            first = span[0] + timedelta(days)
            yield home.observations.read(kind, first, first + timedelta(DAYS_AT_ONCE - 1))


def _source(kind: str, in_key_order: Iterable[pl.DataFrame]) -> Source:
    digest, rows, ends = hashlib.sha256(), 0, list[str]()
    for part in (part for frame in in_key_order for part in frame.iter_slices(200_000)):
        digest.update(part.write_csv(include_header=False).encode())
        rows += len(part)
        ends += (part[SHAPES[kind].when][end].isoformat() for end in (0, -1))
    return Source(
        rows=rows, first=min(ends, default=None), last=max(ends, default=None), fingerprint=digest.hexdigest()
    )
