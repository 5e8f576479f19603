"""The departure times that were announced for stored flights, each with the moment at which it was."""

from typing import Any

import numpy as np
import polars as pl

from wayvane_models.core.frames import INSTANT, as_polars
from wayvane_models.delay.data.flights import LOCAL, NO_ESTIMATE, Flights, announced_delay
from wayvane_models.delay.data.table import identities
from wayvane_models.delay.data.timeline import Timeline, newest_first, paired
from wayvane_models.delay.data.units import DAY, NEVER, Ints, Record
from wayvane_models.runtime.compiled import compilable


def updated(timeline: Timeline, table: pl.DataFrame, flights: Flights) -> Timeline:
    """By flight and the minute of the report, with the estimate on the origin's clock. Rows of `table` are `flights`.

    The store's column `estimates` has all of a flight's, and replaces those known. `estimated_dep` adds one.
    """
    ids = identities(flights)
    if "estimates" in table.columns:
        places, owner = timeline.between(ids, -NEVER, NEVER)
        stale = places[timeline.ids[places] == ids[owner]]
        timeline = timeline.without(stale)
        each = table.select(pl.col("estimates").cast(pl.String).str.split(" ")).with_row_index().drop_nulls()
        each = each.explode("estimates").select("index", pl.col("estimates").str.split_exact("=", 1).struct.unnest())
        rows, seconds, estimates = each.cast(pl.Int64).to_numpy().T
    elif "estimated_dep" in table.columns:
        reported = as_polars(table, {"reported_at": INSTANT}, ["reported_at"])["reported_at"].dt.epoch("s")
        rows = np.flatnonzero((flights.estimate_form != NO_ESTIMATE) & reported.is_not_null().to_numpy())
        seconds, estimates = reported.gather(rows).to_numpy(), _on_local_clock(flights[rows])
    else:
        return timeline
    return timeline.updated(ids[rows], -(-seconds // 60), ids[rows], estimates)


@compilable
def announced(timeline: Timeline, flight: Record, as_of: int) -> float:
    """The delay that the request gives, or else the last one that was announced by then. NaN without any."""
    if flight.estimate_form != NO_ESTIMATE:
        return announced_delay(flight, flight.estimate, flight.estimate_form)
    if len(timeline.keys):
        identity = paired(flight.service, flight.flight_date)
        for place in newest_first(timeline, identity, -NEVER, as_of):
            if timeline.ids[place] == identity:
                return announced_delay(flight, timeline.rows[place], LOCAL)
    return np.nan


def _on_local_clock(flights: Flights) -> Ints:
    each: list[Any] = list(flights.records.view(np.recarray))
    delays = [announced_delay(flight, int(flight.estimate), flight.estimate_form) for flight in each]
    return flights.flight_date * DAY + flights.sched_dep + np.array(delays, np.int64)
