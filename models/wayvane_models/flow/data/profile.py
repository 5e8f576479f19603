"""For short steps: a hub's usual traffic at each time of day, from the latest days of the same kind."""

from collections.abc import Sequence

import numpy as np

from wayvane_models.flow.data.arrays import as_rows, row_medians
from wayvane_models.flow.data.calendar import StepCalendar
from wayvane_models.flow.data.frequency import Floats
from wayvane_models.flow.data.inputs import Input
from wayvane_models.flow.data.series import Series

WORKDAYS, DAYS_OFF = 10, 4
SATURDAY = 5


def usual_traffic(series: Series, horizon: int) -> Floats:
    """For each step, known and ahead: its median on earlier workdays, Saturdays, or other days off. NaN without any."""
    per_day, lead = series.frequency.per_day, series.first_slot
    days = as_rows(np.append(series.values, np.full(horizon, np.nan)), per_day, lead)
    calendar = StepCalendar(series, np.arange(len(days)) * per_day)
    kind = calendar.calendars[0].off[calendar.day] * (1 + (calendar.weekdays()[calendar.day] == SATURDAY))
    counted = np.asarray(~np.isnan(days).all(axis=1))
    earlier = np.full((len(days), WORKDAYS), len(days))
    for day, its in enumerate(kind.tolist()):
        alike = np.flatnonzero(counted[:day] & (kind[:day] == its))[-(DAYS_OFF if its else WORKDAYS) :]
        alike = alike if len(alike) else np.flatnonzero(counted[:day])[-DAYS_OFF:]
        earlier[day, : len(alike)] = alike
    seen = np.vstack([days, np.full(per_day, np.nan)])[earlier].transpose(0, 2, 1).reshape(-1, WORKDAYS)
    wanted = np.flatnonzero(~np.isnan(seen).all(axis=1))
    usual = np.full(days.size, np.nan)
    usual[wanted] = row_medians(seen[wanted])
    return usual[lead : lead + len(series) + horizon]


def network_of(hubs: Sequence[Series]) -> Input:
    """At each step, the log ratio of the hubs' traffic to their usual, among those that were counted."""
    first, step = min(hub.start for hub in hubs), hubs[0].frequency.step
    places = [(hub.start - first) // step for hub in hubs]
    sums = np.zeros((2, max(place + len(hub) for place, hub in zip(places, hubs, strict=True))))
    for place, hub in zip(places, hubs, strict=True):
        pair = np.array([hub.values, usual_traffic(hub, 0)])
        sums[:, place : place + len(hub)] += np.where(np.isnan(pair).any(axis=0), 0, pair)
    known = np.flatnonzero(sums.all(axis=0))
    return Input(first + known * step, first + (known + 1) * step, np.log(sums[0, known] / sums[1, known]))
