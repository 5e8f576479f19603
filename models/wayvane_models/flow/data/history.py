"""The observations of every hub."""

import zlib
from collections import Counter
from contextlib import suppress
from copy import copy
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from wayvane_models.core.frames import LOCAL_TIME, Frame, as_polars, is_pandas
from wayvane_models.core.partitions import Partition, Rows, merged, with_rows
from wayvane_models.errors import InputError, NotInHistory
from wayvane_models.flow.data.frequency import Frequency, Times, frequency_of
from wayvane_models.flow.data.inputs import Input
from wayvane_models.flow.data.profile import network_of
from wayvane_models.flow.data.series import Series
from wayvane_models.names import folded, similar_names

COLUMNS = {"hub": pl.String, "timestamp": LOCAL_TIME, "passengers": pl.Float64, "calendars": pl.String}
INPUTS = {"hub": pl.String, "timestamp": LOCAL_TIME, "name": pl.String, "value": pl.Float64}
VALUE = np.dtype([("key", "i8"), ("value", "f8"), ("rank", "i1")])
NETWORK_HUBS = 300
"""The most that speak for the network."""
COUNT = np.dtype([("key", "i8"), ("passengers", "f8"), ("calendars", "i4"), ("rank", "i1")])
"""The key is the time in microseconds, and `calendars` a place among the history's, or -1."""


class History:
    """Takes `hub`, `timestamp`, `passengers` and optionally `calendars`, in any order of rows.

    `inputs` has `timestamp`, `name`, `value` and optionally `hub`. One without a hub applies to all.
    """

    def __init__(self, counts: Frame, inputs: Frame | None = None) -> None:
        self.is_pandas, rows = is_pandas(counts), as_polars(counts, {}, required=["timestamp", "passengers"])
        self.time_zone: str | None = getattr(rows["timestamp"].dtype, "time_zone", None)
        self._partitions: dict[str, Partition] = {}
        self._spellings: dict[str, str] = {}
        self._calendars: list[str] = []
        self._inputs: dict[str, dict[str, Partition]] = {}
        """By folded hub, and name."""
        self._add(rows)
        self._add_inputs(inputs)

    def updated(self, counts: Frame | None = None, inputs: Frame | None = None) -> Self:
        """With these rows too, each in place of any for its hub and time. This history stays as it is."""
        history = self._copy()
        if counts is not None and len(counts):
            history._add(as_polars(counts, {}))
        history._add_inputs(inputs)
        return history

    def until(self, moment: datetime) -> Self:
        history = self._copy()
        kept = {hub: _up_to(partition.rows(), moment) for hub, partition in self._partitions.items()}
        history._partitions = {hub: Partition(rows) for hub, rows in kept.items() if len(rows)}
        return history

    @cached_property
    def hubs(self) -> list[str]:
        return sorted(self._partitions)

    @property
    def newest(self) -> datetime:
        return max(_times(partition.rows())[-1] for partition in self._partitions.values()).item()

    def table(self) -> pl.DataFrame:
        rows = {hub: partition.rows() for hub, partition in self._partitions.items()}
        return pl.concat(
            pl.DataFrame({"hub": hub, "timestamp": _times(its).copy(), "passengers": its["passengers"]})
            for hub, its in rows.items()
        )

    def zoned(self, table: pl.DataFrame) -> pl.DataFrame:
        """With its `timestamp` in the time zone that the counts had. The hour that summer time skips is left out."""
        zoned = pl.col("timestamp").dt.replace_time_zone(self.time_zone, ambiguous="earliest", non_existent="null")
        return table.filter(zoned.is_not_null() | pl.col("timestamp").is_null()).with_columns(zoned)

    def series(self, hub: str, as_of: datetime | None = None) -> Series:
        """What was known of a hub at a moment of its local time. Its inputs count as known in advance."""
        series, own = self._counts(hub, as_of), {**self._inputs.get("", {}), **self._inputs.get(folded(hub), {})}
        inputs = {name: _input_of(self._inputs.get("", {}).get(name), its) for name, its in sorted(own.items())}
        return replace(series, inputs=inputs, network=self._network(series.frequency))

    def _network(self, frequency: Frequency) -> Input | None:
        if frequency.is_short and frequency not in self._networks:
            hubs = []
            for hub in sorted(self.hubs, key=lambda hub: zlib.crc32(hub.encode()))[:NETWORK_HUBS]:
                with suppress(InputError):
                    hubs.append(self._counts(hub, None))
            if len(alike := [hub for hub in hubs if hub.frequency == frequency]) > 1:
                self._networks[frequency] = network_of(alike)
        return self._networks.setdefault(frequency, None)

    @cached_property
    def _networks(self) -> dict[Frequency, Input | None]:
        return {}

    def _counts(self, hub: str, as_of: datetime | None) -> Series:
        """With the calendars that were named last."""
        if not (partition := self._partitions.get(self._spellings.get(folded(hub), hub))):
            raise NotInHistory(f"There is no hub called {hub!r}. {similar_names(hub, self.hubs)}")
        if not len(rows := _up_to(partition.rows(), as_of)):
            raise InputError(f"The first observation of {hub!r} is from {_times(partition.rows())[0].item()}.")
        named = rows["calendars"][rows["calendars"] >= 0]
        calendars = tuple(self._calendars[named[-1]].split()) if len(named) else ()
        return Series.of(_times(rows), rows["passengers"], calendars, self._usual_frequency if len(rows) == 1 else None)

    def by_frequency(self) -> tuple[dict[Frequency, list[Series]], dict[str, str]]:
        """Every hub's series, and for the hubs that have none, the reason."""
        groups: dict[Frequency, list[Series]] = {}
        refused = {}
        for hub in self.hubs:
            try:
                series = self.series(hub)
            except InputError as error:
                refused[hub] = str(error)
            else:
                groups.setdefault(series.frequency, []).append(series)
        return groups, refused

    @cached_property
    def _usual_frequency(self) -> Frequency | None:
        """The best guess for a hub that has just opened."""
        counts: Counter[Frequency] = Counter()
        for hub in self.hubs:
            with suppress(InputError):
                counts[frequency_of(_times(self._partitions[hub].rows()))] += 1
        return counts.most_common(1)[0][0] if counts else None

    def _copy(self) -> Self:
        history = copy(self)
        for cached in ("hubs", "_usual_frequency", "_networks"):
            vars(history).pop(cached, None)
        return history

    def _add(self, counts: pl.DataFrame) -> None:
        counts = as_polars(counts if "hub" in counts.columns else counts.with_columns(hub=pl.lit("hub")), COLUMNS)
        counts = counts.select(*COLUMNS).drop_nulls(["hub", "timestamp", "passengers"])
        counts = _one_count_a_step(counts, self.time_zone)
        written, named = (counts[name].unique().drop_nulls().cast(pl.String).sort() for name in ("hub", "calendars"))
        spellings = self._spellings = dict(self._spellings)
        hubs = [spellings.setdefault(folded(hub), hub) for hub in written]
        self._calendars = list(dict.fromkeys([*self._calendars, *named]))
        rows = np.zeros(len(counts), COUNT)
        rows["key"], rows["passengers"] = counts["timestamp"].to_physical(), counts["passengers"]
        rows["calendars"] = (
            counts["calendars"].cast(pl.Enum(self._calendars)).to_physical().cast(pl.Int32).fill_null(-1)
        )
        places = {hub: place for place, hub in enumerate(dict.fromkeys(hubs))}
        numbers = np.array([places[hub] for hub in hubs], np.uint32)[counts["hub"].cast(pl.Enum(written)).to_physical()]
        self._partitions = with_rows(self._partitions, list(places), numbers, rows)

    def _add_inputs(self, inputs: Frame | None) -> None:
        if inputs is None or not len(inputs):
            return
        table = as_polars(inputs, INPUTS, required=["timestamp", "name", "value"]).drop_nulls(
            ["timestamp", "name", "value"]
        )
        self._inputs = dict(self._inputs)
        for (hub, name), its in table.group_by(
            pl.col("hub", "name").cast(pl.String).fill_null(""), maintain_order=True
        ):
            rows, known = np.zeros(len(its), VALUE), self._inputs.get(folded(hub), {})
            rows["key"], rows["value"] = its["timestamp"].to_physical(), its["value"]
            self._inputs[folded(hub)] = with_rows(known, [folded(name)], np.zeros(len(rows), np.uint32), rows)


def _input_of(of_all: Partition | None, own: Partition) -> Input:
    """A hub's own value goes before that of all hubs."""
    rows = own.rows() if of_all is None or of_all is own else merged(of_all.rows(), own.rows())
    return Input.of(_times(rows), rows["value"])


def _times(rows: Rows) -> Times:
    return rows["key"].view("M8[us]")


def _up_to(rows: Rows, moment: datetime | None) -> Rows:
    return rows if moment is None else rows[: np.searchsorted(_times(rows), np.datetime64(moment), side="right")]


def _one_count_a_step(rows: pl.DataFrame, time_zone: str | None) -> pl.DataFrame:
    """The two passes of the hour that the end of summer time repeats are added up."""
    if len(bad := rows.filter(~pl.col("passengers").is_between(0, np.inf, closed="left"))):
        raise InputError(f"{bad['hub'][0]} has {bad['passengers'][0]} passengers at {bad['timestamp'][0]}.")
    if (repeats := rows.filter(rows.select("hub", "timestamp").is_duplicated())).is_empty():
        return rows
    if len(bad := repeats.filter(pl.col("timestamp").dt.replace_time_zone(time_zone, ambiguous="null").is_not_null())):
        raise InputError(f"{bad['hub'][0]} has two counts at {bad['timestamp'][0]}. Give one for each step.")
    return rows.group_by("hub", "timestamp", maintain_order=True).agg(pl.sum("passengers"), pl.last("calendars"))
