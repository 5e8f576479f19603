"""The observations of every hub."""

from collections import Counter
from contextlib import suppress
from datetime import datetime
from functools import cached_property

import numpy as np
import polars as pl

from wayvane_models.core.frames import Frame, as_polars
from wayvane_models.flow.data.frequency import FlowError, Frequency, frequency_of
from wayvane_models.flow.data.series import Series
from wayvane_models.names.spelling import folded


class History:
    """Takes `hub`, `timestamp`, `passengers` and optionally `calendars`, in any order of rows."""

    def __init__(self, rows: Frame) -> None:
        rows = as_polars(rows)
        calendars = pl.col("calendars") if "calendars" in rows.columns else pl.lit(None)
        rows = (
            rows.select(
                pl.col("hub").cast(pl.String).cast(pl.Categorical),
                pl.col("timestamp").cast(pl.Datetime("us")),
                pl.col("passengers").cast(pl.Float64).fill_nan(None),
                calendars.cast(pl.String).cast(pl.Categorical).alias("calendars"),
            )
            .drop_nulls(["hub", "timestamp", "passengers"])
            .sort(pl.col("hub").to_physical(), "timestamp")
        )
        self._times, self._passengers = rows["timestamp"].to_numpy(), rows["passengers"].to_numpy()
        self._calendars = rows["calendars"]
        runs = rows["hub"].rle().struct.unnest().with_columns(end=pl.col("len").cum_sum())
        self._rows = {hub: slice(end - length, end) for hub, length, end in runs["value", "len", "end"].iter_rows()}
        self.hubs = sorted(self._rows)
        self._spellings = {folded(hub): hub for hub in self.hubs}

    def __contains__(self, hub: str) -> bool:
        return folded(hub) in self._spellings

    @property
    def newest(self) -> datetime:
        return self._times.max().item()

    def series(self, hub: str, as_of: datetime | None = None) -> Series:
        """What was known of a hub at a moment of its local time. Its calendars are the last that were named."""
        rows = self._rows.get(hub) or self._rows[self._spellings[folded(hub)]]
        if as_of is not None:
            count = int(np.searchsorted(self._times[rows], np.datetime64(as_of), side="right"))
            if not count:
                raise FlowError(f"The first observation of {hub!r} is from {self._times[rows.start].item()}.")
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
            except FlowError as error:
                refused[hub] = str(error)
            else:
                groups.setdefault(series.frequency, []).append(series)
        return groups, refused

    @cached_property
    def _commonest_frequency(self) -> Frequency | None:
        """The best guess for a hub that has just opened."""
        counts: Counter[Frequency] = Counter()
        for hub in self.hubs:
            with suppress(FlowError):
                counts[frequency_of(self._times[self._rows[hub]])] += 1
        return counts.most_common(1)[0][0] if counts else None
