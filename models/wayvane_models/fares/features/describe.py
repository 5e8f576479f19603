"""What is known of a departure on a day. Prices are log ratios to the starting price, so that routes look alike.

Every look-up is of that day or an earlier one: nothing later can reach a feature. What is unknown is NaN.
"""

from typing import Any, NamedTuple

import numpy as np

from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.keys import NEXT_DEPARTURE, SAME_LEAD, Floats, Ints, departure_of, lead_of
from wayvane_models.fares.data.quotes import Quotes
from wayvane_models.fares.features.summaries import mean, quantiles

BACK = np.arange(28)
BESIDE = np.array([-14, -7, -6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6, 7, 14]) * NEXT_DEPARTURE
NEAREST = slice(5, 11)
AROUND = {
    "past": -(BACK + 1),
    "beside": BESIDE,
    "beside_yesterday": BESIDE - 1,
    "beside_last_week": BESIDE - 7,
    "same_lead": -(BACK + 1) * SAME_LEAD,
    "later": np.arange(21, 120, 8) * NEXT_DEPARTURE,
}
"""The prices around a start, as offsets from its key."""
OFFSETS = np.concatenate(list(AROUND.values()))
ENDS = np.cumsum([len(offsets) for offsets in AROUND.values()])
RECENCY = np.exp(-BACK / 14).astype(np.float32)
SPIKE = np.log(2.2)
WEEKDAYS = np.arange(7)[:, None]


class Features(NamedTuple):
    matrix: Floats
    around: Ints
    """For each run of `Cases.starts`, the records of the prices around it."""


def features_of(cases: Cases) -> Features:
    first, run = cases.starts
    now = np.log(cases.prices).astype(np.float32)[:, None]
    around = cases.quotes.find(cases.keys[first, None] + OFFSETS)
    of_starts = _of_starts(cases.quotes, cases.keys[first], cases.quotes.log.take(around) - now[first])
    of_cases = _of_cases(cases.quotes, cases.keys[:, None], now, cases.ahead[:, None])
    return Features(np.hstack([columns(of_starts)[run], columns(of_cases)]), around)


def matrix_of(cases: Cases) -> Floats:
    return np.concatenate([features_of(part).matrix for part in cases.parts()])


def _of_starts(quotes: Quotes, keys: Ints, around: Floats) -> list[Any]:
    past, beside, yesterday, last_week, same_lead, later = np.split(around, ENDS[:-1], axis=1)
    lead = lead_of(keys)
    return [
        np.log1p(lead),
        np.minimum(lead, 10),
        *((departure_of(keys) + 3) % 7 == WEEKDAYS),
        *_own_path(past),
        *_neighbours(beside, yesterday, last_week),
        *_route(quotes, keys),
        *quantiles(same_lead, 0.1, 0.5, 0.9),
        mean(same_lead[:, 6::7]),
        *quantiles(later, 0, 0.5),
        # Fares move between fixed levels: the next one up and down, and the present one's rank and share.
        np.fmin.reduce(np.where(around > 0, around, np.nan), axis=1),
        np.fmax.reduce(np.where(around < 0, around, np.nan), axis=1),
        *mean(np.array([np.sign(around), np.abs(np.sign(around))])),
    ]


def _own_path(past: Floats) -> list[Any]:
    path = np.hstack([np.zeros((len(past), 1), np.float32), past, past[:, -1:]])
    # A quote far from both the day before and the day after is a glitch, and counts as the nearer of them.
    inner, low, high = path[:, 1:-1], np.fmin(path[:, :-2], path[:, 2:]), np.fmax(path[:, :-2], path[:, 2:])
    path[:, 1:-1] = np.where(inner > high + SPIKE, high, np.where(inner < low - SPIKE, low, inner))
    past, steps = path[:, 1:-1], path[:, :-2] - path[:, 1:-1]
    moved, signs = np.abs(steps) > 0, np.sign(steps)
    last = moved.argmax(1)
    series = np.array([past, np.maximum(signs, 0), np.minimum(signs, 0), np.abs(steps), np.abs(np.sign(past))])
    return [
        np.log1p(np.where(moved.any(1), last, (past == past).sum(1))),
        steps[np.arange(len(past)), last],
        *past[:, [0, 1, 2, 4, 6, 13, 27]].T,
        *mean(series),
        *mean(series[:3, :, :7]),
        *(extreme.reduce(past[:, :days], axis=1) for extreme in (np.fmin, np.fmax) for days in (7, 28)),
    ]


def _neighbours(beside: Floats, yesterday: Floats, last_week: Floats) -> list[Any]:
    moves = beside - np.array([yesterday, last_week])
    series = _tamed(np.concatenate([beside[None], moves, np.abs(moves), np.abs(np.sign(beside))[None]]))
    return [
        *series[0][:, [1, 6, 7, 8, 9, 14]].T,
        *quantiles(beside, 0, 0.5, 0.9),
        *mean(series),
        *mean(series[:3, :, NEAREST]),
    ]


def _route(quotes: Quotes, keys: Ints) -> list[Any]:
    """The route's lowest fare and its number of flights, and how they have changed."""
    own, found = quotes.find(keys), quotes.find(quotes.on_route(keys)[:, None] - np.array([0, 1, 3]))
    lowest, flights = quotes.log[found], np.log1p(quotes.flights[found], dtype=np.float32)
    changes = lowest[:, :1] - lowest[:, 1:]
    return [
        lowest[:, 0] - quotes.log[own],
        *np.where(np.abs(changes) > SPIKE, np.nan, changes).T,
        flights[:, 0],
        np.where(found[:, 1] > 0, flights[:, 0] - flights[:, 1], np.nan),
        np.log1p(quotes.flights[own]),
    ]


def _of_cases(quotes: Quotes, keys: Ints, now: Floats, ahead: Ints) -> list[Any]:
    """What the latest departures to have done so did between the same two leads."""
    earlier = keys - (ahead + BACK) * SAME_LEAD
    began, ended = quotes.logs(earlier, within=2) - now, quotes.logs(earlier + ahead, within=1) - now
    moves, signs = _tamed(ended - began), np.sign(ended - began)
    alike = np.fmax(RECENCY / (0.01 + began * began), 0)
    on_route = quotes.on_route(earlier[:, :7])
    left = (lead_of(keys) - ahead)[:, 0]
    pair, (*of_ends, floor) = np.array([moves, ended]), quantiles(ended, 0, 0.2, 0.5, 0.8, 0.1)
    return [
        np.log(ahead[:, 0]),
        np.log1p(left),
        *(left == WEEKDAYS[:4]),
        *quantiles(moves, 0.2, 0.5, 0.8),
        *of_ends,
        *quantiles(ended[:, :7], 0, 0.5),
        np.maximum(floor, 0),  # the last days often have a floor
        *quantiles(np.where(np.abs(began) < 0.2, ended, np.nan), 0.25, 0.5, 0.75),
        *quantiles(np.where(np.abs(began) < 0.001, ended, np.nan), 0.5),
        mean(moves, RECENCY),
        *mean(pair[:, :, :4]),
        *mean(pair, (ahead + BACK) % 7 == 0),
        *mean(np.array([moves, ended, signs, np.abs(signs)]), alike),
        *mean(np.array([moves, signs]), alike * alike),
        np.log1p(alike.sum(1)),
        (quotes.logs(keys - ahead * NEXT_DEPARTURE) - now)[:, 0],
        mean(_tamed(quotes.logs(on_route + ahead, within=1) - quotes.logs(on_route, within=2))),
    ]


def _tamed(values: Floats) -> Floats:
    return np.minimum(np.maximum(values, -1.5), 1.5)


def columns(features: list[Any]) -> Floats:
    return np.array(features, np.float32).T
