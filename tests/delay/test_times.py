from datetime import date, datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import airportsdata
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wayvane_models.delay.data.flights import Flights, records_of_frame, records_of_objects
from wayvane_models.delay.data.units import to_datetime, to_minutes

AIRPORTS = airportsdata.load("IATA")


def one_object(given):
    return records_of_objects([SimpleNamespace(**given, tail_number=None, dep_delay=None, estimated_dep=None)])


def flight(day, origin, sched_dep, destination, sched_arr, records=one_object):
    given = {"flight_date": day, "carrier": "ZZ", "flight_number": "1", "origin": origin, "destination": destination}
    return Flights.of(records(given | {"sched_dep": sched_dep, "sched_arr": sched_arr}))


@pytest.mark.parametrize(
    ("schedule", "due", "block"),
    [
        ((date(2023, 12, 31), "LHR", "24:00", "CDG", "02:15"), datetime(2024, 1, 1), 75),
        ((date(2024, 7, 1), "LAX", "22:30", "JFK", "06:55"), datetime(2024, 7, 2, 5, 30), 325),
        ((date(2024, 1, 9), "PHX", "12:00", "DEN", "14:00"), datetime(2024, 1, 9, 19), 120),
        ((date(2024, 7, 9), "PHX", "12:00", "DEN", "15:00"), datetime(2024, 7, 9, 19), 120),
        ((date(2024, 3, 9), "LAX", "22:30", "JFK", "07:55"), datetime(2024, 3, 10, 6, 30), 325),  # clocks go forward
        ((date(2024, 6, 2), "AKL", "10:00", "HNL", "20:45"), datetime(2024, 6, 1, 22), 525),  # lands the day before
        ((date(2024, 6, 1), "LAX", "23:00", "SYD", "07:00"), datetime(2024, 6, 2, 6), 900),  # lands two days on
        ((date(2024, 6, 1), "DEL", "10:00", "KTM", "12:00"), datetime(2024, 6, 1, 4, 30), 105),
        ((date(2024, 6, 1), "KJFK", "10:00", "EGLL", "22:00"), datetime(2024, 6, 1, 14), 420),
        ((date(2024, 6, 1), "Q9Z", "10:00", "PEK", "12:00"), datetime(2024, 6, 1, 2), 120),  # not listed
    ],
)
@pytest.mark.parametrize("records", [one_object, lambda given: records_of_frame(pl.DataFrame([given]))])
def test_times_are_local_to_each_airport(schedule, due, block, records):
    read = flight(*schedule, records)
    assert (to_datetime(read.due[0]), read.block[0]) == (due, block)


@given(
    st.sampled_from(sorted(AIRPORTS)),
    st.sampled_from(sorted(AIRPORTS)),
    st.datetimes(datetime(2000, 1, 1), datetime(2040, 1, 1)).map(
        lambda at: at.replace(second=0, microsecond=0, fold=0)
    ),
    st.integers(90, 1200),
)
def test_any_two_airports_agree_with_the_time_zone_database(origin, destination, local, block):
    due = local.replace(tzinfo=ZoneInfo(AIRPORTS[origin]["tz"]))
    arrival = (due.astimezone(ZoneInfo("UTC")) + timedelta(minutes=block)).astimezone(
        ZoneInfo(AIRPORTS[destination]["tz"])
    )
    read = flight(local.date(), origin, f"{local:%H:%M}", destination, f"{arrival:%H:%M}")
    assert (read.due[0], read.block[0]) == (to_minutes(due), block)
