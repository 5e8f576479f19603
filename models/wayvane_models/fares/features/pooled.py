"""What a market's quotes say together. In a thin log the exact departure and day that others look up is seldom there.

A quote's deviation is its log price less its offer's mean. Its residual is that less the median of its group of leads.
Whatever is added up over offers is a whole number, so that their order cannot change an answer.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayvane_models.core.features import Features
from wayvane_models.fares.data.keys import (
    MAX_LEAD,
    Floats,
    Ints,
    Log,
    day_of,
    departure_of,
    lead_of,
    series_of,
)
from wayvane_models.fares.data.quotes import FRESH_DAYS, Index, Quotes
from wayvane_models.fares.features.external import holidays_from
from wayvane_models.runtime.compiled import allocating, compilable

DAYS = 56
FIRST_LEADS = (0, 1, 2, 3, 4, 6, 8, 11, 15, 22, 31, 45, 70, 120)
GROUP = np.searchsorted(FIRST_LEADS, np.arange(MAX_LEAD + 1), "right") - 1
LEVELS = (0.05, 0.2, 0.5, 0.8)
STEP, STEPS = 0.02, 250
"""Of the histogram of deviations."""
NEAR, DEPARTURES = 7, 160
"""Residuals are kept by departure, from `NEAR` days ago."""
MIN_STEADY = 100
SURGE, SURGE_DAYS, SURGE_SHARE, MIN_SURGED = 1.25, 7, 0.75, 6
"""A market surges if this share of its fares, and at least so many, have risen so much in so many days."""
MAX_POOLS = 2000
"""Kept for each `Quotes`."""

OF_MARKET = np.dtype(
    [
        ("quantiles", "f4", (len(FIRST_LEADS), len(LEVELS))),
        ("changed", "f4", len(FIRST_LEADS)),  # the share of quotes that differ from the one before
        ("drift", "f4", len(FIRST_LEADS)),  # the mean move for each day
        ("by_departure", "f4", (DEPARTURES, 2)),  # these three have sums of residuals, and of their weights
        ("by_age", "f4", (DAYS, 2)),
        ("by_weekday", "f4", (7, 2)),
        ("steady_quotes", "f4"),  # how many showed the same price again, if none showed another
        ("surge", "f4"),  # the share of fares that have just jumped
    ]
)
NAMES = """
    usual own_start own_end own_end_lowest pool_start_low pool_start_median pool_start_high pool_end_lowest pool_end_low
    pool_end_median pool_end_high pool_move pool_departure pool_sooner pool_later pool_fortnight pool_weekday quote_age
"""
FOR_FORECASTS = """
    pool_drift pool_start_changed pool_end_changed pool_today pool_three_days pool_fortnight_days pool_quotes price_log
    origin_after_holiday origin_before_holiday destination_after_holiday destination_before_holiday
"""
"""The advice has few independent cases, and overfits with what is the same for a whole market on one day."""
FOR_RULES = "steady_quotes surge"


def is_steady(features: Features) -> NDArray[np.bool_]:
    """Whether the market's prices have never been seen to move. A model trained on others would not believe it."""
    return features["steady_quotes"] >= math.log1p(MIN_STEADY)


def is_surging(features: Features) -> NDArray[np.bool_]:
    """Whether the whole market has just become far dearer, so that its past is no guide to what is high."""
    return features["surge"] >= SURGE_SHARE


class Pool(NamedTuple):
    """Of one market, as known on one day."""

    day: int
    first: int
    """The market's first series."""
    market: NDArray[Any]
    """One record of `OF_MARKET`."""
    series: Floats
    """For each series and group of leads, the mean, lowest and highest log price. The last group is all leads."""
    holidays: Floats
    """As `holidays_from` gives them."""


def pool_of(quotes: Quotes, series: int, day: int) -> Pool:
    route = int(quotes.index.route[series])
    if (pool := quotes.pools.get((route, day))) is None:
        first, end = quotes.index.route.searchsorted([route, route + 1]).tolist()
        own = _gather(quotes.index, first, quotes.is_offer[first:end], day, market := np.zeros(1, OF_MARKET))
        if len(quotes.pools) >= MAX_POOLS:
            quotes.pools.clear()
        pool = quotes.pools[route, day] = Pool(day, first, market, own, holidays_from(quotes.labels[route].market, day))
    return pool


@compilable
def describe(pool: Pool, key: int, now: Log, ahead: int, row: Any) -> None:
    market, own, lead = pool.market[0], pool.series[series_of(key) - pool.first], lead_of(key)
    start, end, usual = GROUP[lead], GROUP[lead - ahead], own[-1, 0] - now
    row.usual, row.own_start, row.own_end = usual, own[start, 0] - now, own[end, 0] - now
    row.own_end_lowest, row.quote_age, row.price_log = own[end, 1] - now, pool.day - day_of(key), now
    began, ended = market.quantiles[start], market.quantiles[end]
    row.pool_start_low, row.pool_start_median, row.pool_start_high = (
        usual + began[1],
        usual + began[2],
        usual + began[3],
    )
    row.pool_end_lowest, row.pool_end_low = usual + ended[0], usual + ended[1]
    row.pool_end_median, row.pool_end_high, row.pool_move = usual + ended[2], usual + ended[3], ended[2] - began[2]
    row.pool_start_changed, row.pool_end_changed, row.pool_drift = market.changed[start], market.changed[end], 0
    for left in range(lead - ahead, lead):
        row.pool_drift += market.drift[GROUP[left]]

    due, around = departure_of(key) - pool.day, market.by_departure
    row.pool_departure = _mean(around[due + NEAR : due + NEAR + 1])
    row.pool_sooner = _mean(around[due + NEAR - 3 : due + NEAR])
    row.pool_later = _mean(around[due + NEAR + 1 : due + NEAR + 4])
    row.pool_fortnight = _mean(around[due : due + 2 * NEAR + 1])
    row.pool_today, row.pool_three_days = _mean(market.by_age[:1]), _mean(market.by_age[:3])
    row.pool_fortnight_days, weekday = _mean(market.by_age[:14]), departure_of(key) % 7
    row.pool_weekday, row.pool_quotes = _mean(market.by_weekday[weekday : weekday + 1]), math.log1p(market.by_age[1, 1])
    row.steady_quotes = math.log1p(market.steady_quotes) if now <= own[-1, 2] else 0
    row.surge = market.surge
    near = pool.holidays[min(due, len(pool.holidays) - 1)]
    row.origin_after_holiday, row.origin_before_holiday = near[0], near[1]
    row.destination_after_holiday, row.destination_before_holiday = near[2], near[3]


@compilable
def _mean(sums: Floats) -> Log:
    total = weight = np.float32(0)
    for place in range(len(sums)):
        total, weight = total + sums[place, 0], weight + sums[place, 1]
    return STEP * total / weight


@allocating
def _gather(index: Index, first: int, is_offer: NDArray[np.bool_], day: int, into: NDArray[Any]) -> Floats:
    """Fills the market's record, and gives `Pool.series`."""
    recent, own = _recent(index, first, first + len(is_offer), day), _by_series(index, first, len(is_offer), day)
    steps, count = np.empty(len(recent), np.int64), 0
    for place in recent:
        if is_offer[series_of(index.keys[place]) - first]:
            deviation = index.records[place].log - own[series_of(index.keys[place]) - first, -1, 0]
            recent[count], steps[count] = place, min(max(round(deviation / STEP) + STEPS // 2, 0), STEPS - 1)
            count += 1
    medians = _quantiles(index.keys, recent[:count], steps, day, into[0].quantiles)
    _residuals(index.keys, recent[:count], steps, medians, day, into[0])
    _moves(index, recent[:count], into[0])
    into[0].surge = _surged(index, recent[:count], day)
    if not (is_offer & (own[:, -1, 1] < own[:, -1, 2])).any():  # even if no departure was quoted twice
        into[0].steady_quotes = count - (is_offer & (own[:, -1, 0] == own[:, -1, 0])).sum()
    return own


@allocating
def _recent(index: Index, first: int, end: int, day: int) -> Ints:
    """The places of these series' prices that were quoted in the last `DAYS` days."""
    paths = range(index.first_paths[first], index.first_paths[end])
    found, count = np.empty(index.first_keys[paths.stop] - index.first_keys[paths.start], np.int64), 0
    for path in paths:
        start, stop = index.first_keys[path], index.first_keys[path + 1]
        if day_of(index.keys[start]) <= day and day_of(index.keys[stop - 1]) > day - DAYS:
            for place in range(start, stop):
                found[count] = place
                count += day - DAYS < day_of(index.keys[place]) <= day and index.records[place].price > 0
    return found[:count]


@allocating
def _by_series(index: Index, first: int, count: int, day: int) -> Floats:
    sums, own = (
        np.zeros((count, len(FIRST_LEADS) + 1, 2)),
        np.full((count, len(FIRST_LEADS) + 1, 3), np.nan, np.float32),
    )
    for place in _recent(index, first, first + count, day):
        key, log = index.keys[place], index.records[place].log
        series, weight = series_of(key) - first, DAYS - day + day_of(key)
        for group in (GROUP[lead_of(key)], len(FIRST_LEADS)):
            sums[series, group, 0] += weight * np.float64(log)
            sums[series, group, 1] += weight
            own[series, group, 1] = np.fmin(own[series, group, 1], log)
            own[series, group, 2] = np.fmax(own[series, group, 2], log)
    for series in range(count):
        for group in range(len(FIRST_LEADS) + 1):
            own[series, group, 0] = sums[series, group, 0] / sums[series, group, 1]
    return own


@allocating
def _quantiles(keys: Ints, places: Ints, steps: Ints, day: int, quantiles: Floats) -> Ints:
    """Newer quotes weigh more. Gives each group's median, as a step."""
    counts, medians = np.zeros((len(FIRST_LEADS), STEPS), np.int64), np.zeros(len(FIRST_LEADS), np.int64)
    for number, place in enumerate(places):
        counts[GROUP[lead_of(keys[place])], steps[number]] += DAYS - day + day_of(keys[place])
    for group in range(len(FIRST_LEADS)):
        total, step, reached = counts[group].sum(), 0, counts[group, 0]
        for column, level in enumerate(LEVELS):
            while reached < level * total:
                step += 1
                reached += counts[group, step]
            quantiles[group, column] = (step - STEPS // 2) * STEP if total else np.nan
            medians[group] = step if level == 0.5 else medians[group]
    return medians


@compilable
def _residuals(keys: Ints, places: Ints, steps: Ints, medians: Ints, day: int, market: Any) -> None:
    for number, place in enumerate(places):
        key = keys[place]
        residual, age = steps[number] - medians[GROUP[lead_of(key)]], day - day_of(key)
        _add(market.by_age, age, residual, 1)
        _add(market.by_weekday, departure_of(key) % 7, residual, 1)
        if age <= FRESH_DAYS and departure_of(key) - day + NEAR < DEPARTURES:
            _add(market.by_departure, departure_of(key) - day + NEAR, residual, 1 << (FRESH_DAYS - age) // 2)


@compilable
def _add(sums: Floats, place: int, residual: int, weight: int) -> None:
    sums[place, 0] += weight * residual
    sums[place, 1] += weight


@allocating
def _moves(index: Index, places: Ints, market: Any) -> None:
    """From each quote and the one before it."""
    pairs, changed, days, moved = np.zeros((4, len(FIRST_LEADS)), np.int64)
    for number in range(1, len(places)):
        before, place = places[number - 1], places[number]
        gap = index.keys[place] - index.keys[before]
        if gap <= FRESH_DAYS:
            group, move = GROUP[lead_of(index.keys[place])], index.records[place].log - index.records[before].log
            pairs[group], changed[group] = pairs[group] + 1, changed[group] + (move != 0)
            days[group], moved[group] = days[group] + gap, moved[group] + int(1000 * min(max(move, -1), 1))
    market.steady_quotes = 0 if changed.any() else pairs.sum()
    for group in range(len(FIRST_LEADS)):
        market.changed[group], market.drift[group] = (
            changed[group] / pairs[group],
            moved[group] / (days[group] + 5) / 1000,
        )


@compilable
def _surged(index: Index, places: Ints, day: int) -> float:
    """Each newly quoted departure is compared with itself. Those of the coming week are left out: they always rise."""
    jumped = compared = before = 0
    for number, place in enumerate(places):
        key = index.keys[place]
        is_first = not number or key - index.keys[places[number - 1]] > DAYS
        is_last = number + 1 == len(places) or index.keys[places[number + 1]] - key > DAYS
        if is_last and not is_first and day - day_of(key) < 3 and lead_of(key) > NEAR:
            jumped += index.records[place].log - index.records[before].log > math.log(SURGE)
            compared += 1
        if is_first or day - day_of(key) >= SURGE_DAYS:
            before = place
    return jumped / compared if compared >= MIN_SURGED else 0
