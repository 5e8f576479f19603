"""What the latest departures to have done so did between the same two leads."""

import math
from typing import Any

import numpy as np

from wayvane_models.fares.data.keys import NEXT_DEPARTURE, SAME_LEAD, Floats, Log, lead_of
from wayvane_models.fares.data.quotes import FRESH_DAYS, Index, latest_in, log_at, on_route, path_of
from wayvane_models.fares.features.summaries import clipped, mean, quantile, sort_known, weighted
from wayvane_models.runtime.compiled import compilable

DEPARTURES = 28
RECENCY = np.exp(-np.arange(DEPARTURES) / 14).astype(np.float32)
SIMILAR, EQUAL = 0.2, 0.001
"""The largest log ratios between a departure's starting price and this one's."""

NAMES = """
    ahead_log left_log left_0 left_1 left_2 left_3 move_low move_median move_high
    end_lowest end_low end_median end_high recent_end_lowest recent_end_median end_floor
    similar_end_low similar_end_median similar_end_high equal_end_median recent_move last_move_mean last_end_mean
    weekday_move weekday_end alike_move alike_end alike_sign alike_moved closest_move closest_sign alike_weight
    sooner_departure route_move
"""


@compilable
def describe(index: Index, key: int, now: Log, ahead: int, row: Any, work: Floats) -> None:
    ends, moves, signs = work[1, :DEPARTURES], work[2, :DEPARTURES], work[3, :DEPARTURES]
    moved, alike, closest = work[4, :DEPARTURES], work[5, :DEPARTURES], work[6, :DEPARTURES]
    similar, equal = work[7, :DEPARTURES], work[8, :DEPARTURES]
    for back in range(DEPARTURES):
        earlier = key - (ahead + back) * SAME_LEAD
        path = path_of(index, earlier)
        began = index.records[latest_in(index, path, earlier, 2)].log - now
        ends[back] = end = index.records[latest_in(index, path, earlier + ahead, 1)].log - now
        moves[back], signs[back], moved[back] = clipped(end - began), np.sign(end - began), abs(np.sign(end - began))
        alike[back] = RECENCY[back] / (0.01 + began * began) if began == began else 0
        closest[back] = alike[back] * alike[back]
        similar[back], equal[back] = end if abs(began) < SIMILAR else np.nan, end if abs(began) < EQUAL else np.nan

    left, weekly = lead_of(key) - ahead, slice(-ahead % 7, DEPARTURES, 7)
    row.ahead_log, row.left_log = math.log(ahead), math.log1p(left)
    row.left_0, row.left_1, row.left_2, row.left_3 = left == 0, left == 1, left == 2, left == 3
    ordered = sort_known(moves, work[0])
    row.move_low, row.move_median, row.move_high = (
        quantile(ordered, 0.2),
        quantile(ordered, 0.5),
        quantile(ordered, 0.8),
    )
    ordered = sort_known(ends, work[0])
    row.end_lowest, row.end_low = quantile(ordered, 0), quantile(ordered, 0.2)
    row.end_median, row.end_high = quantile(ordered, 0.5), quantile(ordered, 0.8)
    row.end_floor = clipped(quantile(ordered, 0.1), 0, np.inf)  # the last days often have a floor
    ordered = sort_known(ends[:7], work[0])
    row.recent_end_lowest, row.recent_end_median = quantile(ordered, 0), quantile(ordered, 0.5)
    ordered = sort_known(similar, work[0])
    row.similar_end_low, row.similar_end_median = quantile(ordered, 0.25), quantile(ordered, 0.5)
    row.similar_end_high = quantile(ordered, 0.75)
    row.equal_end_median = quantile(sort_known(equal, work[0]), 0.5)
    row.recent_move, row.last_move_mean, row.last_end_mean = weighted(moves, RECENCY), mean(moves[:4]), mean(ends[:4])
    row.weekday_move, row.weekday_end = mean(moves[weekly]), mean(ends[weekly])
    row.alike_move, row.alike_end = weighted(moves, alike), weighted(ends, alike)
    row.alike_sign, row.alike_moved = weighted(signs, alike), weighted(moved, alike)
    row.closest_move, row.closest_sign = weighted(moves, closest), weighted(signs, closest)
    row.alike_weight = math.log1p(mean(alike) * DEPARTURES)
    row.sooner_departure = log_at(index, key - ahead * NEXT_DEPARTURE, FRESH_DAYS) - now
    for back in range(7):
        earlier = on_route(index, key) - (ahead + back) * SAME_LEAD
        moves[back] = clipped(log_at(index, earlier + ahead, 1) - log_at(index, earlier, 2))
    row.route_move = mean(moves[:7])
