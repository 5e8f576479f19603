"""More flights than fit in memory, worked through a chunk of days at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import polars as pl

from wayvane_models.delay.data.cases import REACH
from wayvane_models.delay.data.flights import Event, Flights, records_of_frame
from wayvane_models.delay.data.history import History
from wayvane_models.delay.data.units import DAY, NEVER, to_datetime
from wayvane_models.engine import Engine

R = TypeVar("R")

CHUNK_FLIGHTS = 1_200_000


class Chunk(Protocol):
    @property
    def flights(self) -> Flights:
        """Those of its own days, in any order."""

    @property
    def history(self) -> History:
        """All that a forecast of them can read."""


class Archive:
    """Parquet files with the columns of an import. No flight may stand in them twice."""

    def __init__(
        self,
        flights: Sequence[Path | str],
        weather: Sequence[Path | str] = (),
        engine: Engine | None = None,
        chunk_flights: int = CHUNK_FLIGHTS,
        forecasts: Sequence[Path | str] = (),
    ) -> None:
        self.engine = engine or Engine()
        flight_files = [*map(Path, flights)]
        days = (
            pl.scan_parquet(flight_files)
            .group_by(day=pl.col("flight_date").cast(pl.Date))
            .len()
            .sort("day")
            .collect(engine="streaming")
        )
        total = int(days["len"].sum())
        count = max(-(-total // chunk_flights), self.engine.min_parts)
        number = (pl.col("len").cum_sum().cast(pl.Int64) - 1) * count // total
        spans = days.group_by(number, maintain_order=True).agg(first=pl.min("day"), last=pl.max("day"))
        files = [self.engine.hand_out([*map(Path, each)]) for each in (flights, weather, forecasts)]
        self.chunks = [partial(FileChunk, first, last, *files) for first, last in spans.select("first", "last").rows()]

    def each(self, work: Callable[[Chunk], R], since: int = -NEVER) -> Iterator[R]:
        """The work's result for each chunk that may have flights due from a moment on."""
        day = to_datetime(since - 2 * DAY).date()
        return self.engine.map(partial(_open, work), [each for each in self.chunks if each().last >= day])


class InMemory(NamedTuple):
    """A history as an archive of one chunk."""

    history: History
    engine: Engine = Engine()

    @property
    def flights(self) -> Flights:
        return self.history.flights

    @property
    def chunks(self) -> list[Chunk]:
        return [self]

    def each(self, work: Callable[[Chunk], R], since: int = -NEVER) -> Iterator[R]:
        yield work(self)


class Outcomes(NamedTuple):
    """An archive whose flights have one event as their outcome."""

    archive: Archive | InMemory
    event: Event

    @classmethod
    def of(cls, past: History | Archive, event: Event) -> "Outcomes":
        return cls(InMemory(past) if isinstance(past, History) else past, event)

    def each(self, work: Callable[[Chunk], R], since: int = -NEVER) -> Iterator[R]:
        return self.archive.each(partial(_of_event, work, self.event), since)


@dataclass(frozen=True)
class EventChunk:
    chunk: Chunk
    event: Event

    @cached_property
    def flights(self) -> Flights:
        return self.chunk.flights.with_outcome(self.event)

    @property
    def history(self) -> History:
        return self.chunk.history


def _of_event(work: Callable[[Chunk], R], event: Event, chunk: Chunk) -> R:
    return work(EventChunk(chunk, event))


@dataclass(frozen=True)
class FileChunk:
    first: date
    last: date
    flight_files: Callable[[], list[Path]]
    weather_files: Callable[[], list[Path]]
    forecast_files: Callable[[], list[Path]]

    @cached_property
    def flights(self) -> Flights:
        return Flights.of(records_of_frame(self._read(self.flight_files(), "flight_date", timedelta(), timedelta())))

    @cached_property
    def history(self) -> History:
        weather, forecasts = (
            self._read(files, "time", *REACH) if files else None
            for files in (self.weather_files(), self.forecast_files())
        )
        return History(self._read(self.flight_files(), "flight_date", *REACH), weather, forecasts)

    def _read(self, files: list[Path], when: str, before: timedelta, after: timedelta) -> pl.DataFrame:
        within = pl.col(when).cast(pl.Date).is_between(self.first - before, self.last + after)
        return pl.scan_parquet(files).filter(within).collect()


def _open(work: Callable[[Chunk], R], chunk: Callable[[], Chunk]) -> R:
    """What a chunk has read is let go as soon as the work is done."""
    return work(chunk())
