"""When a flight's absence from the quotes shows that it is gone.

In a search log a flight is mostly missing because nobody asked for it. So each way of being missing counts only on the
days when the market's own recent history shows that flights which were missing in that way seldom came back.
"""

import numpy as np
from numpy.typing import NDArray

from wayvane_models.fares.data.keys import MAX_LEAD, Ints, day_of, day_span, departure_of, lead_of, series_of
from wayvane_models.fares.data.lowest import by_group, path_starts
from wayvane_models.fares.data.quotes import FRESH_DAYS, NO_TIME, Records
from wayvane_models.runtime.compiled import allocating, compilable

BESIDE_SIBLINGS, BESIDE_RIVALS, BETWEEN_DEPARTURES = WAYS = (0, 1, 2)
"""A flight is missing on a day when its departure date was quoted for another offer of its airline and seller, or for
any offer; or when its own departures on both sides were."""
NEAR_DEPARTURES = 7
MEMORY_DAYS = 21
MIN_ABSENCES = 3
MAX_RETURN_SHARE = 0.15
MAX_ABSENT_SHARE = 0.5
"""Absences for each flight that was quoted again. Beyond it, the quotes are too thin for many to have come back."""

Looks = NDArray[np.uint8]
"""For each way and record, bit `n` says that the flight was missing `n + 1` days later."""


@allocating
def with_gone_flights(keys: Ints, records: Records, siblings: Ints) -> tuple[Ints, Records]:
    """Adds a record without a price for the day on which a flight went. `siblings` numbers each offer's group."""
    starts, (first_day, days) = path_starts(keys), day_span(keys)
    looks = np.zeros((len(WAYS), len(keys)), np.uint8)
    _missing_beside(keys, records, starts, siblings, looks[BESIDE_SIBLINGS])
    _missing_beside(keys, records, starts, np.zeros_like(siblings), looks[BESIDE_RIVALS])
    _missing_between(keys, records, starts, first_day, days, looks[BETWEEN_DEPARTURES])
    counts = _telling_days(keys, records, looks, first_day, days)

    all_keys, found, count = np.empty(2 * len(keys), np.int64), np.empty(2 * len(keys), records.dtype), 0
    for record, key in enumerate(keys):
        all_keys[count], found[count] = key, records[record]
        count += 1
        for later in range(1, _gap(keys, records, record) + 1):
            telling = False
            for way in WAYS:
                telling |= looks[way, record] >> later - 1 & 1 > 0 and counts[way, day_of(key) + later - first_day]
            if telling:
                all_keys[count], gone = key + later, found[count]
                gone.price, gone.log, gone.flights, gone.age = np.nan, np.nan, 0, 0
                gone.second = gone.hour = NO_TIME
                count += 1
                break
    return all_keys[:count], found[:count]


@compilable
def _gap(keys: Ints, records: Records, record: int) -> int:
    """For how many days a quote stands before the next news of it."""
    following = keys[record + 1] - keys[record] - 1 if record + 1 < len(keys) else FRESH_DAYS
    return min(following, FRESH_DAYS, lead_of(keys[record])) if records[record].price == records[record].price else 0


@allocating
def _missing_beside(keys: Ints, records: Records, starts: Ints, group: Ints, looks: Looks) -> None:
    (pooled, order), quoted_in, begin = by_group(keys, starts, group, 0), np.full(MAX_LEAD + 1, -1), 0
    for end in range(1, len(order) + 1):
        if end < len(order) and pooled[order[end]] == pooled[order[begin]]:
            continue
        for path in order[begin:end]:
            for record in range(starts[path], starts[path + 1]):
                if records[record].price > 0:
                    quoted_in[lead_of(keys[record])] = end
        for path in order[begin:end]:
            for record in range(starts[path], starts[path + 1]):
                for later in range(_gap(keys, records, record)):
                    looks[record] |= (quoted_in[lead_of(keys[record]) - later - 1] == end) << later
        begin = end


@allocating
def _missing_between(keys: Ints, records: Records, starts: Ints, first_day: int, days: int, looks: Looks) -> None:
    sides = np.zeros((2, len(keys)), np.uint8)
    for side in (0, 1):
        nearest = np.full(days + FRESH_DAYS, -1 << 62)  # by day: the key of the last departure that was quoted on it
        for step in range(len(starts) - 1):
            path = len(starts) - 2 - step if side else step
            for record in range(starts[path], starts[path + 1]):
                key, day = keys[record], day_of(keys[record]) - first_day
                for later in range(1, _gap(keys, records, record) + 1):
                    other = nearest[day + later]
                    is_near = abs(departure_of(other) - departure_of(key)) <= NEAR_DEPARTURES
                    sides[side, record] |= (is_near and series_of(other) == series_of(key)) << later - 1
                if records[record].price > 0:
                    nearest[day] = key
    for record in range(len(keys)):
        looks[record] = sides[0, record] & sides[1, record]


@compilable
def _first_look(looks: int) -> int:
    later = 1
    while not looks >> later - 1 & 1:
        later += 1
    return later


@allocating
def _telling_days(keys: Ints, records: Records, looks: Looks, first_day: int, days: int) -> NDArray[np.bool_]:
    """For each way and day, whether being missing in that way counts, by what was known on that day."""
    size = days + MEMORY_DAYS + FRESH_DAYS + 2
    absent, returned, requoted = np.zeros((len(WAYS), size)), np.zeros((len(WAYS), size)), np.zeros(size)
    for record, key in enumerate(keys):  # each event is counted from one day to another, as a step up and a step down
        day, wait = day_of(key) - first_day, keys[record + 1] - key if record + 1 < len(keys) else MAX_LEAD + 1
        comes_back = wait <= MAX_LEAD and records[record + 1].price > 0
        if comes_back and wait <= FRESH_DAYS:
            requoted[day + wait] += 1
            requoted[day + wait + MEMORY_DAYS] -= 1
        for way in range(len(WAYS)):
            if looks[way, record]:
                missed = day + _first_look(looks[way, record])
                again = looks[way, record] & looks[way, record] - 1
                if not (again or (comes_back and day + wait < missed + MEMORY_DAYS)):
                    continue  # nobody looked again, so it shows nothing
                absent[way, day + (_first_look(again) if again else wait)] += 1
                absent[way, missed + MEMORY_DAYS] -= 1
                if comes_back and day + wait < missed + MEMORY_DAYS:
                    returned[way, day + wait] += 1
                    returned[way, missed + MEMORY_DAYS] -= 1
    telling = np.zeros((len(WAYS), size), np.bool_)
    for way in WAYS:
        absences = returns = requotes = 0.0
        for day in range(size):
            absences, returns, requotes = (
                absences + absent[way, day],
                returns + returned[way, day],
                requotes + requoted[day],
            )
            telling[way, day] = (
                MIN_ABSENCES <= absences <= MAX_ABSENT_SHARE * requotes and returns <= MAX_RETURN_SHARE * absences
            )
    return telling
