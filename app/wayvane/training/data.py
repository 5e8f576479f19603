"""What a training learns from: the store's rows or a user's files, in memory or on disk."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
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
        prints = {kind: Fingerprint(kind) for kind in task.kinds}
        history = task.history({kind: map(prints[kind].sorted, _by_whole_times(home, kind)) for kind in task.kinds})
        yield TrainingSet(history, {kind: each.source() for kind, each in prints.items()}, simulated, [])
        return
    with scratch_folder() as scratch:
        staging, notes = ParquetStaging(scratch), []
        for kind in task.kinds:
            if setup.files and kind == task.kinds[0]:
                read = import_files(home, KINDS[kind], setup.files, setup.reading, progress, into=staging)
                notes.append(f"The {kind} came from {len(read.files):,} file(s), less {read.rejected:,} bad row(s).")
                notes += read.warnings
            else:
                staging.write(kind, _by_whole_times(home, kind))
        if not staging.files[task.kinds[0]]:
            raise Invalid(f"There are no {task.kinds[0]} to train on.")
        yield TrainingSet(task.archive(staging.files, setup.engine), staging.sources, simulated, notes)


def _by_whole_times(home: Home, kind: str) -> Iterator[pl.DataFrame]:
    """The store's parts, cut only between two times. Within one, their order depends on that of the imports."""
    when, held = pl.col(SHAPES[kind].when), list[pl.DataFrame]()
    for part in home.observations.scan(kind):
        rows = pl.concat([*held, part])
        if len(whole := rows.filter(when < when.max())):
            yield whole
            rows = rows.filter(when == when.max())
        held = [rows]
    yield from held


class ParquetStaging:
    """Takes rows as the store does, and keeps them as Parquet files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: dict[str, list[Path]] = defaultdict(list)
        self.sources: dict[str, Source] = {}

    def write(self, kind: str, batches: Iterable[pl.DataFrame], **_: bool) -> Counter[str]:
        fingerprint = Fingerprint(kind)
        for batch in filter(len, batches):
            self.files[kind].append(path := self.folder / f"{kind}-{len(self.files[kind])}.parquet")
            writing.stage(fingerprint.sorted(batch.cast(SHAPES[kind].schema)), path)
        self.sources[kind] = fingerprint.source()
        return Counter(added=self.sources[kind].rows)


class Fingerprint:
    """Of the rows of one kind, which come in spans of time."""

    def __init__(self, kind: str) -> None:
        self.shape, self.digest, self.rows, self.ends = SHAPES[kind], hashlib.sha256(), 0, list[str]()

    def sorted(self, rows: pl.DataFrame) -> pl.DataFrame:
        """In key order, so that neither it nor the model depends on the order of imports."""
        rows = rows.sort(self.shape.key)
        for part in rows.iter_slices(200_000):
            self.digest.update(part.write_csv(include_header=False).encode())
            self.ends += (part[self.shape.when][end].isoformat() for end in (0, -1))
        self.rows += len(rows)
        return rows

    def source(self) -> Source:
        first, last = min(self.ends, default=None), max(self.ends, default=None)
        return Source(rows=self.rows, first=first, last=last, fingerprint=self.digest.hexdigest())
