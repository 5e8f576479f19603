"""The observations of every hub."""

from collections import Counter
from contextlib import suppress
from datetime import datetime
from functools import cached_property

import numpy as np
import polars as pl

from wayvane_models.core.frames import LOCAL_TIME, Frame, as_polars, is_pandas
from wayvane_models.errors import InputError, NotInHistory
from wayvane_models.flow.data.frequency import Frequency, frequency_of
from wayvane_models.flow.data.series import Series
from wayvane_models.names.spelling import folded, similar_names

COLUMNS = {"hub": pl.String, "timestamp": LOCAL_TIME, "passengers": pl.Float64, "calendars": pl.String}


class History:
    """Takes `hub`, `timestamp`, `passengers` and optionally `calendars`, in any order of rows."""

    def __init__(self, counts: Frame) -> None:
        self.is_pandas = is_pandas(counts)
        rows = as_polars(counts, {}, required=["timestamp", "passengers"])
        self.time_zone: str | None = getattr(rows["timestamp"].dtype, "time_zone", None)
        rows = as_polars(rows if "hub" in rows.columns else rows.with_columns(hub=pl.lit("hub")), COLUMNS)
        rows = rows.select(*COLUMNS).cast({"hub": pl.Categorical, "calendars": pl.Categorical})
        rows = rows.drop_nulls(["hub", "timestamp", "passengers"]).sort(pl.col("hub").to_physical(), "timestamp")
        self.rows = rows = _one_count_a_step(rows, self.time_zone)
        self._times, self._passengers = rows["timestamp"].to_numpy(), rows["passengers"].to_numpy()
        self._calendars = rows["calendars"]
        runs = rows["hub"].rle().struct.unnest().with_columns(end=pl.col("len").cum_sum())
        self._rows = {hub: slice(end - length, end) for hub, length, end in runs["value", "len", "end"].iter_rows()}
        self.hubs = sorted(self._rows)
        self._spellings = {folded(hub): hub for hub in self.hubs}

    def until(self, moment: datetime) -> "History":
        return History(self.rows.filter(pl.col("timestamp") <= moment))

    def zoned(self, table: pl.DataFrame) -> pl.DataFrame:
        """With its `timestamp` in the time zone that the counts had. The hour that summer time skips is left out."""
        zoned = pl.col("timestamp").dt.replace_time_zone(self.time_zone, ambiguous="earliest", non_existent="null")
        return table.filter(zoned.is_not_null() | pl.col("timestamp").is_null()).with_columns(zoned)

    @property
    def newest(self) -> datetime:
        return self._times.max().item()

    def series(self, hub: str, as_of: datetime | None = None) -> Series:
        """What was known of a hub at a moment of its local time. Its calendars are the last that were named."""
        if not (rows := self._rows.get(hub) or self._rows.get(self._spellings.get(folded(hub)))):
            raise NotInHistory(f"There is no hub called {hub!r}. {similar_names(hub, self.hubs)}")
        if as_of is not None:
            count = int(np.searchsorted(self._times[rows], np.datetime64(as_of), side="right"))
            if not count:
                raise InputError(f"The first observation of {hub!r} is from {self._times[rows.start].item()}.")
            rows = slice(rows.start, rows.start + count)
        named = self._calendars[rows].drop_nulls()
        calendars = tuple(named[-1].split()) if len(named) else ()
        frequency = self._commonest_frequency if rows.stop - rows.start == 1 else None
        return Series.of(self._times[rows], self._passengers[rows], calendars, frequency)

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
    def _commonest_frequency(self) -> Frequency | None:
        """The best guess for a hub that has just opened."""
        counts: Counter[Frequency] = Counter()
        for hub in self.hubs:
            with suppress(InputError):
                counts[frequency_of(self._times[self._rows[hub]])] += 1
        return counts.most_common(1)[0][0] if counts else None


def _one_count_a_step(rows: pl.DataFrame, time_zone: str | None) -> pl.DataFrame:
    """The two passes of the hour that the end of summer time repeats are added up."""
    hub, time = pl.col("hub"), pl.col("timestamp")
    if len(bad := rows.filter(~pl.col("passengers").is_between(0, np.inf, closed="left"))):
        raise InputError(f"{bad['hub'][0]} has {bad['passengers'][0]} passengers at {bad['timestamp'][0]}.")
    repeats = rows.filter(hub == hub.shift(), time == time.shift())
    if len(bad := repeats.filter(time.dt.replace_time_zone(time_zone, ambiguous="null").is_not_null())):
        raise InputError(f"{bad['hub'][0]} has two counts at {bad['timestamp'][0]}. Give one for each step.")
    if repeats.is_empty():
        return rows
    return rows.group_by(hub, time, maintain_order=True).agg(pl.sum("passengers"), pl.last("calendars"))
