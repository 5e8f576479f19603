import random
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import polars as pl
import pytest

from tests.helpers import many_quotes, quotes
from wayvane.errors import Invalid
from wayvane.store.tables import SHAPES

FLIGHT = (
    "flight_date,carrier,flight_number,origin,destination,sched_dep,sched_arr,tail_number,dep_delay\n"
    "2026-07-18,UA,1545,EWR,IAH,17:15,20:05,"
)


def stored(wayvane, kind, *columns):
    return wayvane.home.observations.read(kind).sort(SHAPES[kind].key).select(columns).rows()


def test_repeating_an_import_changes_nothing(on_each_database):
    first, revision = on_each_database.store("fares", many_quotes(1234)), on_each_database.home.observations.revision()
    again = on_each_database.store("fares", many_quotes(1234))
    assert (first.added, again.added, again.updated, again.unchanged) == (1234, 0, 0, 1234)
    assert on_each_database.home.observations.revision() == revision


def test_a_days_fare_is_its_lowest_however_the_quotes_are_split(on_each_database):
    on_each_database.store("fares", quotes({"price": 900}, {"price": 880, "flight_number": "CA 1831"}))
    reports = [on_each_database.store("fares", quotes({"price": price}, {"price": 0})) for price in (950, 860)]
    assert [(each.updated, each.skipped) for each in reports] == [(0, 1), (1, 1)]
    assert stored(on_each_database, "fares", "price") == [(860,)]
    on_each_database.load("fares", quotes(price=990).write_csv(), replace=True)
    assert stored(on_each_database, "fares", "price") == [(990,)]


def test_a_retimed_flight_stays_itself_unless_its_time_is_its_name(wayvane):
    times = [{"departure_time": "07:30"}, {"departure_time": "08:00"}]
    assert wayvane.store("fares", quotes(*times)).added == 1
    assert wayvane.store("fares", quotes(*times, flight_number=None)).added == 2


def test_an_empty_cell_erases_a_value_only_with_replace(on_each_database):
    on_each_database.load("flights", FLIGHT + "N14228,")
    on_each_database.load("flights", FLIGHT + ",12")
    assert stored(on_each_database, "flights", "tail_number", "dep_delay") == [("N14228", 12)]
    on_each_database.load("flights", FLIGHT + ",12", replace=True)
    assert stored(on_each_database, "flights", "tail_number", "dep_delay") == [(None, 12)]


def test_a_row_of_a_card_matrix_is_replaced_whole_on_request(on_each_database):
    head = "period,issuer,city,transactions\n"
    on_each_database.load("cards", head + "2026-01,A,A,9\n2026-01,A,B,1\n2026-01,B,B,7\n2026-02,A,B,2\n")
    assert on_each_database.load("cards", head + "2026-01,A,A,8\n", replace=True).removed == 1
    assert stored(on_each_database, "cards", "issuer", "city", "transactions") == [
        ("A", "A", 8),
        ("B", "B", 7),
        ("A", "B", 2),
    ]


def test_a_fault_in_a_late_batch_leaves_nothing_of_the_earlier_ones(on_each_database, monkeypatch):
    monkeypatch.setattr("wayvane.ingest.staging.BATCH_ROWS", 2)
    rows = [f"Port,2026-01-{day:02},{day}" for day in range(1, 10)]
    with pytest.raises(Invalid, match="more than one count"):
        on_each_database.load("flow", "\n".join(["hub,timestamp,passengers", *rows, "Port,2026-01-09,1"]))
    assert on_each_database.home.observations.span("flow") is None
    assert (
        on_each_database.load("flow", "\n".join(["hub,timestamp,passengers", *rows]).replace("Port", "Pier")).added == 9
    )
    assert set(stored(on_each_database, "flow", "hub")) == {("Pier",)}


def test_names_stay_text_in_sql(on_each_database):
    names = ["'; DROP TABLE flow; --", '100% "quoted", \\N', "北京", ":name ?"]
    on_each_database.store("flow", pl.DataFrame({"hub": names, "timestamp": "2026-01-01", "passengers": 1.5}))
    assert {hub for (hub,) in stored(on_each_database, "flow", "hub")} == set(names)


def test_writers_at_the_same_time_all_succeed(on_each_database):
    on_each_database.home.observations.revision()
    with ThreadPoolExecutor(6) as pool:
        tables = [many_quotes(500).with_columns(origin=pl.lit(f"P{n % 4}")) for n in range(12)]
        added = sum(report.added for report in pool.map(lambda table: on_each_database.store("fares", table), tables))
    assert added == len(on_each_database.home.observations.read("fares")) == 2000


def test_deleting_takes_whole_days_and_nothing_else(on_each_database):
    times = ["2026-01-01 23:00", "2026-01-02 00:00", "2026-01-02 23:00", "2026-01-03 00:00"]
    on_each_database.store("flow", pl.DataFrame({"hub": "Port", "timestamp": times, "passengers": range(4)}))
    assert on_each_database.home.observations.delete("flow", date(2026, 1, 2), date(2026, 1, 2)) == 2
    assert stored(on_each_database, "flow", "passengers") == [(0,), (3,)]


@pytest.mark.parametrize("seed", range(3))
def test_rows_that_are_read_in_parts_come_once_each_and_in_the_order_of_time(on_each_database, monkeypatch, seed):
    draw = random.Random(seed)
    flights = [
        {"flight_date": date(2026, 7, day), "flight_number": str(number), "tail_number": tail}
        | {"dep_delay": draw.choice([1, 1, 1, 11]), "arr_delay": draw.choice([None, None, None, -1.5])}
        for day, tail in enumerate([",", "N1", None, "A,A", ", ", "N1"], 1)
        for number in range(1, draw.choice([2, 3, 6, 18]))
    ]
    route = {"carrier": "UA", "origin": "EWR", "destination": "IAH", "sched_dep": "17:15"}
    on_each_database.store("flights", pl.DataFrame([route | each for each in flights], infer_schema_length=None))
    monkeypatch.setattr("wayvane.store.observations.PART_ROWS", 4)
    store = on_each_database.home.observations
    for days in ((None, None), (date(2026, 7, 2), date(2026, 7, 5))):
        parts, whole = list(store.scan("flights", *days)), pl.concat(store.read_parts("flights", *days))
        assert sorted(pl.concat(parts).rows(), key=str) == sorted(whole.rows(), key=str)
        assert pl.concat(parts)["flight_date"].is_sorted()
        assert max(map(len, parts)) <= 8
