"""From the flights that someone asks about to their grades."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Self

import numpy as np
import polars as pl

from wayvane_models.delay.cases import Cases
from wayvane_models.delay.flights import CLOCKS, Flights, columns_of_frame
from wayvane_models.delay.history import History
from wayvane_models.delay.model import DelayModel, Forecast
from wayvane_models.delay.units import Columns, Ints, Mask, to_minutes
from wayvane_models.frames import Frame, as_polars

STATUSES = np.array(["scheduled", "departed", "landed", "diverted", "cancelled"])
SCHEDULED, DEPARTED, LANDED, DIVERTED, CANCELLED = range(len(STATUSES))


@dataclass(frozen=True)
class Grades:
    rows: Ints
    """Which of the flights asked are graded here. The others lack a schedule, and fit no single stored leg."""
    as_of: Ints
    status: Ints
    cases: Cases
    forecast: Forecast
    cuts: Ints

    @classmethod
    def of(
        cls, model: DelayModel, history: History, asked: Columns, when: Ints, is_lead: Mask, method: str | None = None
    ) -> Self:
        """`when` is a moment or, where `is_lead`, a number of minutes before the scheduled departure."""
        asked, matches = history.complete(asked)
        timed = ~np.isnan(sum(asked[name] for name in CLOCKS))
        rows = np.flatnonzero(timed & (asked["origin"] != 0) & (asked["destination"] != 0))
        # Flights that are near in time read the same parts of the history.
        rows = rows[np.lexsort((asked["sched_dep"][rows], asked["flight_date"][rows]))]
        flights = Flights.of({name: column[rows] for name, column in asked.items()})
        as_of = np.where(is_lead[rows], flights.due - when[rows], when[rows])
        over = flights.settled <= as_of
        ending = np.where(flights.cancelled, CANCELLED, np.where(flights.landed <= as_of, LANDED, DIVERTED))
        status = np.where(over, ending, flights.left <= as_of)
        # A flight that is over gets the last forecast before it left, so that no outcome passes for a forecast.
        moment = np.where(over, np.minimum(flights.due, flights.left) - 1, as_of)
        cases = Cases.at(history, flights, moment, matches[rows] == 1)
        return cls(rows, as_of, status, cases, model.forecast(history, cases, method), model.cuts)

    def columns(self) -> dict[str, Any]:
        forecast, flights = self.forecast, self.cases.flights
        return {
            "grade": forecast.probabilities.argmax(axis=1),
            "probabilities": forecast.probabilities.round(5),
            "late_probability": forecast.late.round(5),
            "cancellation_probability": forecast.cancellation.round(5),
            "median_delay": forecast.quantiles[:, 0].astype(np.int64),
            "p90_delay": forecast.quantiles[:, 1].astype(np.int64),
            "status": STATUSES[self.status],
            "actual_delay": np.where(self.status == LANDED, flights.arr_delay.astype(float).round(2), np.nan),
            "lead_minutes": flights.due - self.cases.moment,
            "feed_stopped": self.cases.stopped,
        }


def grade(
    model: DelayModel, history: History, flights: Frame, when: datetime | timedelta, method: str | None = None
) -> pl.DataFrame:
    """A row for each flight, as of a moment or a time before its departure. It is null if the flight is not known."""
    is_lead = np.full(len(flights), isinstance(when, timedelta))
    minutes = when // timedelta(minutes=1) if isinstance(when, timedelta) else to_minutes(when)
    grades = Grades.of(
        model, history, columns_of_frame(as_polars(flights)), np.full(len(flights), minutes), is_lead, method
    )
    graded = pl.DataFrame(grades.columns() | {"row": grades.rows}, nan_to_null=True)
    rows = pl.DataFrame({"row": np.arange(len(flights))})
    return rows.join(graded, on="row", how="left", maintain_order="left").drop("row")
