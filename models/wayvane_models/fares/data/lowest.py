"""The lowest fare of a group of offers: on each day with news of any, the lowest of the quotes that still stand."""

import numpy as np

from wayvane_models.fares.data.keys import DAY_BITS, MAX_LEAD, Ints, departure_of, key_of, lead_of, series_of
from wayvane_models.fares.data.quotes import FRESH_DAYS, NO_TIME, Records
from wayvane_models.runtime.compiled import allocating, compilable


@allocating
def lowest_fares(keys: Ints, records: Records, group: Ints, first: int) -> tuple[Ints, Records]:
    """Of the groups numbered from `first` on, given each offer's."""
    starts = path_starts(keys)
    pooled, order = by_group(keys, starts, group, first)
    found_keys, found, count = np.empty_like(keys), np.empty_like(records), 0
    by_lead, has_news = np.empty(MAX_LEAD + 1, records.dtype), np.zeros(MAX_LEAD + 1, np.bool_)
    for lead in range(MAX_LEAD + 1):
        _clear(by_lead, lead)
    nearest, furthest = MAX_LEAD, 0
    for number, path in enumerate(order):
        start, end = starts[path], starts[path + 1]
        nearest, furthest = min(nearest, lead_of(keys[end - 1])), max(furthest, lead_of(keys[start]))
        for record in range(start, end):
            lead = lead_of(keys[record])
            has_news[lead] = True
            stands = min(keys[record + 1] - keys[record] - 1, FRESH_DAYS) if record + 1 < end else FRESH_DAYS
            for age in range(min(stands, lead) + 1 if records[record].price > 0 else 0):
                _offer(by_lead, lead - age, records, record, age)
        if number + 1 == len(order) or pooled[order[number + 1]] != pooled[path]:
            for lead in range(furthest, max(nearest - FRESH_DAYS, 0) - 1, -1):
                if has_news[lead]:
                    found_keys[count], found[count] = pooled[path] + departure_of(pooled[path]) - lead, by_lead[lead]
                    has_news[lead], count = False, count + 1
                _clear(by_lead, lead)
            nearest, furthest = MAX_LEAD, 0
    return found_keys[:count], found[:count]


@allocating
def path_starts(keys: Ints) -> Ints:
    """And the end of the last."""
    starts, count = np.empty(len(keys) + 1, np.int64), 0
    for place in range(len(keys)):
        starts[count] = place
        count += not place or keys[place] >> DAY_BITS != keys[place - 1] >> DAY_BITS
    starts[count] = len(keys)
    return starts[: count + 1]


@allocating
def by_group(keys: Ints, starts: Ints, group: Ints, first: int) -> tuple[Ints, Ints]:
    """Each path's key of day 0 with its group as the series; and the paths of the groups from `first` on, by that."""
    pooled, earlier = np.empty(len(starts) - 1, np.int64), 0
    for path in range(len(pooled)):
        key = keys[starts[path]]
        pooled[path] = key_of(group[series_of(key)], departure_of(key), 0)
        earlier += group[series_of(key)] < first
    return pooled, np.argsort(pooled, kind="mergesort")[earlier:]


@compilable
def _clear(by_lead: Records, lead: int) -> None:
    lowest = by_lead[lead]
    lowest.price, lowest.log, lowest.flights, lowest.age = np.nan, np.nan, 0, 0
    lowest.second = lowest.hour = NO_TIME


@compilable
def _offer(by_lead: Records, lead: int, records: Records, record: int, age: int) -> None:
    lowest, quote = by_lead[lead], records[record]
    lowest.flights, lowest.hour = min(lowest.flights + 1, 30_000), max(lowest.hour, quote.hour)
    if not lowest.price <= quote.price or (lowest.price == quote.price and age < lowest.age):
        lowest.price, lowest.log, lowest.age = quote.price, quote.log, age
