"""Splits a forecast into its level, and what the season, holidays and inputs add to that."""

from dataclasses import replace

import numpy as np

from wayvane_models.flow.data.arrays import window_means
from wayvane_models.flow.data.calendar import AROUND, ordinary_values
from wayvane_models.flow.data.frequency import Floats
from wayvane_models.flow.forecaster import Forecaster
from wayvane_models.flow.method import UNTESTED

EFFECTS = ("level", "season", "holidays", "inputs")


def effects_of(hub: Forecaster, passengers: Floats) -> Floats:
    """A row for each of `EFFECTS`, in passengers. They add up to the forecast."""
    series, frequency = hub.unbroken, hub.series.frequency
    plain = hub.moved(passengers, -hub.posterior.effects[len(series) :])
    ordinary, past = plain, ordinary_values(series)
    if series.calendars and not np.isnan(past).all():
        process = hub.model.method(UNTESTED)
        usual = process.posterior(replace(series, values=past, calendars=()), hub.horizon).passengers
        if frequency.per_day:
            near = np.any([np.roll(hub.calendar.holiday, days) for days in AROUND], axis=0)
            ordinary = np.where(near[hub.calendar.day] | hub.calendar.around_holidays(), usual, plain)
        else:  # every month has some, so only their moving shows
            ordinary = (plain + usual - process.posterior(series, hub.horizon).passengers).clip(0)
    path = np.concatenate(
        [series.filled() if np.isnan(past).all() else replace(series, values=past).filled(), ordinary]
    )
    path[~hub.series.is_open(np.arange(len(path)))] = np.nan
    ends = (series.ahead(hub.horizon) + frequency.season // 2 + 1).clip(max=len(path))
    level = np.nan_to_num(window_means(path, ends, frequency.season))
    return np.array([level, ordinary - level, plain - ordinary, passengers - plain])
