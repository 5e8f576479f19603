"""Where a price stands on its day: beside its own past, its neighbouring departures and its route."""

import math
from typing import Any

import numpy as np

from wayvane_models.fares.data.keys import NEXT_DEPARTURE, SAME_LEAD, Floats, Log, Prices, departure_of, lead_of
from wayvane_models.fares.data.quotes import FRESH_DAYS, Index, latest, on_route
from wayvane_models.fares.features.summaries import clipped, extremes, mean, quantile, sort_known
from wayvane_models.runtime.compiled import compilable

DAYS = 28
BESIDE = np.array([-14, -7, -6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6, 7, 14]) * NEXT_DEPARTURE
AROUND = {
    "past": -np.arange(1, DAYS + 1),
    "beside": BESIDE,
    "beside_yesterday": BESIDE - 1,
    "beside_last_week": BESIDE - 7,
    "same_lead": -np.arange(1, DAYS + 1) * SAME_LEAD,
    "later": np.arange(21, 120, 8) * NEXT_DEPARTURE,
}
"""The prices that are read, as offsets from the key."""
OFFSETS = np.concatenate(list(AROUND.values()))
ENDS = tuple(np.cumsum([len(offsets) for offsets in AROUND.values()]).tolist())
GLITCH = math.log(2.2)
"""A quote so far from both the day before and the day after counts as the nearer of them."""

NAMES = """
    lead_log lead_capped on_monday on_tuesday on_wednesday on_thursday on_friday on_saturday on_sunday
    days_since_move last_move ago_1 ago_2 ago_3 ago_5 ago_7 ago_14 ago_28
    past_mean past_rises past_falls past_volatility past_differs week_mean week_rises week_falls
    week_low past_low week_high past_high
    week_before two_before day_before day_after two_after week_after beside_low beside_median beside_high
    beside_mean beside_day_move beside_week_move beside_day_volatility beside_week_volatility beside_differs
    nearest_mean nearest_day_move nearest_week_move
    route_gap route_day_move route_three_day_move route_flights route_flights_change own_flights hour
    same_lead_low same_lead_median same_lead_high same_weekday_mean later_low later_median
    level_above level_below level_rank level_differs
"""


@compilable
def describe(index: Index, key: int, now: Log, row: Any, levels: Prices, work: Floats) -> None:
    """Also gathers the prices that it reads into `levels`."""
    around = work[0, : len(OFFSETS)]
    for place, offset in enumerate(OFFSETS):
        record = index.records[latest(index, key + offset, FRESH_DAYS)]
        around[place], levels[place] = record.log - now, record.price
    weekday = (departure_of(key) + 3) % 7
    row.lead_log, row.lead_capped = math.log1p(lead_of(key)), min(lead_of(key), 10)
    row.on_monday, row.on_tuesday, row.on_wednesday = weekday == 0, weekday == 1, weekday == 2
    row.on_thursday, row.on_friday, row.on_saturday, row.on_sunday = (
        weekday == 3,
        weekday == 4,
        weekday == 5,
        weekday == 6,
    )
    _own_path(around[: ENDS[0]], row, work)
    _neighbours(around[ENDS[0] : ENDS[1]], around[ENDS[1] : ENDS[2]], around[ENDS[2] : ENDS[3]], row, work)
    _route(index, key, row)
    _levels(around, around[ENDS[3] : ENDS[4]], around[ENDS[4] :], row, work)


@compilable
def _own_path(quoted: Floats, row: Any, work: Floats) -> None:
    past, rises, falls = work[1, :DAYS], work[2, :DAYS], work[3, :DAYS]
    sizes, differs, last_moved = work[4, :DAYS], work[5, :DAYS], -1
    for back, value in enumerate(quoted):
        newer, older = quoted[back - 1] if back else np.float32(0), quoted[min(back + 1, DAYS - 1)]
        low, high = np.fmin(newer, older), np.fmax(newer, older)
        past[back] = high if value > high + GLITCH else low if value < low - GLITCH else value
        step = (past[back - 1] if back else np.float32(0)) - past[back]
        rises[back], falls[back] = clipped(np.sign(step), 0, 1), clipped(np.sign(step), -1, 0)
        sizes[back], differs[back] = abs(step), abs(np.sign(past[back]))
        if not back or (last_moved < 0 < abs(step)):
            row.last_move, last_moved = step, back if abs(step) > 0 else -1
    known = 0
    for value in past:
        known += value == value
    row.days_since_move = math.log1p(last_moved if last_moved >= 0 else known)
    row.ago_1, row.ago_2, row.ago_3, row.ago_5 = past[0], past[1], past[2], past[4]
    row.ago_7, row.ago_14, row.ago_28 = past[6], past[13], past[27]
    row.past_mean, row.past_rises, row.past_falls = mean(past), mean(rises), mean(falls)
    row.past_volatility, row.past_differs = mean(sizes), mean(differs)
    row.week_mean, row.week_rises, row.week_falls = mean(past[:7]), mean(rises[:7]), mean(falls[:7])
    row.week_low, row.week_high = extremes(past[:7])
    row.past_low, row.past_high = extremes(past)


@compilable
def _neighbours(quoted: Floats, yesterday: Floats, last_week: Floats, row: Any, work: Floats) -> None:
    count, nearest = len(quoted), slice(5, 11)
    beside, daily, weekly, differs = work[1, :count], work[2, :count], work[3, :count], work[4, :count]
    daily_size, weekly_size = work[5, :count], work[6, :count]
    for place, value in enumerate(quoted):
        beside[place], differs[place] = clipped(value), abs(np.sign(value))
        daily[place], weekly[place] = clipped(value - yesterday[place]), clipped(value - last_week[place])
        daily_size[place], weekly_size[place] = abs(daily[place]), abs(weekly[place])
    row.week_before, row.two_before, row.day_before = beside[1], beside[6], beside[7]
    row.day_after, row.two_after, row.week_after = beside[8], beside[9], beside[14]
    ordered = sort_known(quoted, work[7])
    row.beside_low, row.beside_median = quantile(ordered, 0), quantile(ordered, 0.5)
    row.beside_high, row.beside_mean, row.beside_differs = quantile(ordered, 0.9), mean(beside), mean(differs)
    row.beside_day_move, row.beside_week_move = mean(daily), mean(weekly)
    row.beside_day_volatility, row.beside_week_volatility = mean(daily_size), mean(weekly_size)
    row.nearest_mean = mean(beside[nearest])
    row.nearest_day_move, row.nearest_week_move = mean(daily[nearest]), mean(weekly[nearest])


@compilable
def _route(index: Index, key: int, row: Any) -> None:
    """The route's lowest fare and its number of flights, and how they have changed."""
    route, records = on_route(index, key), index.records
    own, today = records[latest(index, key, FRESH_DAYS)], records[latest(index, route, FRESH_DAYS)]
    yesterday, earlier = latest(index, route - 1, FRESH_DAYS), latest(index, route - 3, FRESH_DAYS)
    daily, longer = today.log - records[yesterday].log, today.log - records[earlier].log
    row.route_gap = today.log - own.log
    row.route_day_move = np.nan if abs(daily) > GLITCH else daily
    row.route_three_day_move = np.nan if abs(longer) > GLITCH else longer
    row.route_flights, row.own_flights = math.log1p(today.flights), math.log1p(own.flights)
    row.hour = own.hour if own.hour >= 0 else np.nan
    change = math.log1p(today.flights) - math.log1p(records[yesterday].flights)
    row.route_flights_change = change if yesterday else np.nan


@compilable
def _levels(around: Floats, same_lead: Floats, later: Floats, row: Any, work: Floats) -> None:
    ordered = sort_known(same_lead, work[1])
    row.same_lead_low, row.same_lead_median = quantile(ordered, 0.1), quantile(ordered, 0.5)
    row.same_lead_high, row.same_weekday_mean = quantile(ordered, 0.9), mean(same_lead[6::7])
    ordered = sort_known(later, work[1])
    row.later_low, row.later_median = quantile(ordered, 0), quantile(ordered, 0.5)
    # Fares move between fixed levels: the next one up and down, and the present one's rank and share.
    above, below, higher, lower, known = np.inf, -np.inf, 0, 0, 0
    for value in around:
        above, below = value if 0 < value < above else above, value if below < value < 0 else below
        higher, lower, known = higher + (value > 0), lower + (value < 0), known + (value == value)
    row.level_above, row.level_below = above if higher else np.nan, below if lower else np.nan
    row.level_rank, row.level_differs = (higher - lower) / known, (higher + lower) / known
