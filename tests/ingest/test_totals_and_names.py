"""Nothing is counted twice, split in two, or dropped without a word."""

import sqlite3
import zipfile
from contextlib import closing
from datetime import datetime

import polars as pl
import pytest

from tests.cards.cities import months
from tests.flow.hubs import daily, rows
from tests.helpers import ADMIN, ROOT, quotes
from tests.ingest.files import FARES, FLIGHTS, refusal, stored

PARTS = "hub,date,direction,passengers\n"
CARDS = "period,issuer,city,transactions\n"


def parts(*counts, days=1):
    return PARTS + "".join(f"Pier,2025-03-{day:02},{part}\n" for day in range(1, days + 1) for part in counts)


@pytest.mark.parametrize(
    "ending", ["Total,,,,,9", ",,,,Grand total:,9", "合计,,,,,9", "Source: our own searches", FARES]
)
def test_what_closes_a_table_is_left_out_and_reported(wayvane, ending):
    report = wayvane.load("fares", f"{FARES}A,B,EUR,2025-06-01,2025-05-01,9\n{ending}")
    assert (report.rows_read, report.added, "left out" in report.warnings[0]) == (1, 1, True)


@pytest.mark.parametrize("add_up", [False, True])
def test_a_total_among_its_parts_is_never_added_to_them(wayvane, add_up):
    assert wayvane.load("flow", parts("In,3", "Out,4", "Total,7"), sum=add_up).warnings
    assert stored(wayvane, "flow", "passengers") == [(7,)]


def test_subtotals_among_names_are_left_out_but_a_name_that_only_looks_like_one_is_not(wayvane):
    cells = [
        "A,A,9",
        "A,B,1",
        "A,小计,10",
        "A,All cities,10",
        "A Total,,10",
        "Total,A,9",
        "A,All Saints,2",
        "A,Totalia,3",
    ]
    assert (
        "4 rows: left out as totals"
        in wayvane.load("cards", CARDS + "".join(f"2025-03,{each}\n" for each in cells)).warnings[0]
    )
    assert stored(wayvane, "cards", "city") == [("A",), ("All Saints",), ("B",), ("Totalia",)]
    assert wayvane.load("flow", "hub,date,passengers\nTotal,2025-03-01,5").added == 1


def test_a_years_row_among_its_months_is_a_total(wayvane):
    wayvane.load("flow", "hub,period,passengers\nPier,2024-01,1\nPier,2024-02,2\nPier,2024,3\nQuay,2024,7", sum=True)
    assert stored(wayvane, "flow", "passengers") == [(1,), (7,), (2,)]


def test_a_matrix_keeps_the_cities_after_a_subtotal(wayvane):
    text = ",A,B,Subtotal,C\nA,9,1,10,2\nB,2,7,9,1\nSubtotal,11,8,19,3\nC,1,1,2,5\nSpent,12,9,21,8\n"
    assert wayvane.load("cards", text, wide="city", set=["period=2025"]).added == 9


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        (parts("In,5", "Out,5"), [("sum", True), ("exclude", "direction=In"), ("exclude", "direction=Out")]),
        (parts("In,3", "Out,4", "Either,7"), [("exclude", "direction=Either")]),
        (parts("provisional,3", "final,4"), [("exclude", "direction=provisional"), ("exclude", "direction=final")]),
        (parts(",3", days=9) + "Pier,2025-03-01,,4", []),
        (parts("In,3", "Out,4", "Total,70"), [("exclude", f"direction={part}") for part in ("In", "Out", "Total")]),
    ],
)
def test_adding_up_is_advised_only_for_parts(wayvane, text, choices):
    detail, offered = refusal(wayvane, "flow", text)
    assert (offered, "--sum" in detail) == (choices, ("sum", True) in choices)


def test_a_total_under_any_name_is_not_added_up(wayvane):
    text = parts("In,3", "Out,4", "Either,7", days=3)
    assert refusal(wayvane, "flow", text, sum=True)[1] == [("exclude", "direction=Either")]
    wayvane.load("flow", text, sum=True, exclude=["direction=either"])
    assert stored(wayvane, "flow", "passengers") == [(7,)] * 3


@pytest.mark.parametrize("unknown", ["n/a", "many"])
def test_a_sum_with_an_unknown_part_is_unknown(wayvane, unknown):
    text = parts("In,3", "Out,4") + f"Pier,2025-03-02,In,3\nPier,2025-03-02,Out,{unknown}"
    assert "part of their sum" in wayvane.load("flow", text, sum=True, skip_bad_rows=True).warnings[-1]
    assert stored(wayvane, "flow", "passengers") == [(7,)]


def test_skipping_is_advised_only_for_a_few_slips(wayvane):
    assert refusal(wayvane, "flow", parts(",3", days=9) + "Pier,soon,,4")[1] == [("skip_bad_rows", True)]
    assert "skip" not in refusal(wayvane, "flow", parts(",3", ",many", days=9))[0]
    assert "skip" not in refusal(wayvane, "cards", months(1).write_csv() + "2020-01-01,A,F,many")[0]


def test_a_day_that_is_given_twice_counts_once_also_when_summer_time_ends(wayvane):
    wayvane.load("flow", "hub,date,passengers\nPier,2025-11-01,4\nPier,2025-11-02,5\nPier,2025-11-02,5")
    assert stored(wayvane, "flow", "passengers") == [(4,), (5,)]


def test_the_passes_of_a_repeated_hour_add_up_over_imports_and_each_counts_once(on_each_database):
    def load(offset, count):
        report = on_each_database.load("flow", f"hub,timestamp,passengers\nPier,2025-10-26T02:00{offset},{count}")
        return report.unchanged, *stored(on_each_database, "flow", "passengers")[0]

    assert [load("+02:00", 3), load("+01:00", 4), load("+01:00", 4), load("", 7)] == [(0, 3), (0, 7), (1, 7), (1, 7)]
    assert [load("+02:00", 5), load("", 20)] == [(0, 9), (0, 20)]


def test_columns_and_rows_that_are_dropped_are_named(wayvane):
    report = wayvane.store("fares", quotes({}, {"price": 950}, {"price": 0}, remark="x"))
    assert (report.ignored_columns, len(report.warnings)) == (["remark"], 2)
    report = wayvane.load("flow", "date,weekday,Pier,remarks,\n2025-03-01,6,5,storm,7", wide="hub")
    assert (report.added, report.ignored_columns) == (1, ["weekday", "remarks", "no. 5"])


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("weather", "airport,time,warmth\nATL,2025-05-31 21:52,70"),
        ("card-totals", "period,city,warmth\n2025-05,A,70"),
        ("fares", FARES.replace("\n", ",warmth\n") + "A,B,EUR,2025-06-01,2025-05-01,,9"),
    ],
)
def test_a_file_without_any_of_the_kinds_values_is_refused(wayvane, kind, text):
    assert "were not read: warmth" in refusal(wayvane, kind, text)[0]


def test_bts_delays_that_count_early_as_zero_are_read_with_a_warning(wayvane):
    head = "FL_DATE,OP_CARRIER,OP_CARRIER_FL_NUM,ORIGIN,DEST,CRS_DEP_TIME,CRS_ARR_TIME,DEP_DELAY_NEW,ARR_DELAY_NEW\n"
    (warning,) = wayvane.load("flights", head + "2025-01-06,9E,3280,ATL,CSG,1645,1732,12.00,0.00").warnings
    assert (stored(wayvane, "flights", "dep_delay", "arr_delay"), "early" in warning) == ([(12, 0)], True)


def test_flights_keep_apart_or_are_refused(wayvane):
    def flights(*cells):
        return f"{FLIGHTS},dep_delay\n" + "".join(
            f"2025-03-20,{each[0]},JFK,LAX,{each[1]},12:00,{n}\n" for n, each in enumerate(cells)
        )

    assert "is empty" in refusal(wayvane, "flights", flights(("AA,NaN", "08:00")))[0]
    assert "not a flight number" in refusal(wayvane, "flights", flights(("AA,TBA", "08:00")))[0]
    assert "not one" in refusal(wayvane, "flights", flights(("AA,15", "08:00"), ("AA,15", "09:00")))[0]
    wayvane.load("flights", flights(("AA,IB15", "08:00"), ("AA,AA15", "09:00"), ("AA,AAL16", "09:00")))
    assert stored(wayvane, "flights", "carrier", "flight_number") == [("AA", "15"), ("AA", "16"), ("IB", "15")]


def test_a_name_has_its_first_spelling_in_every_file_and_request(on_each_database):
    wayvane = on_each_database
    wayvane.load("cards", CARDS + "2025-03,Großau,GROSSAU,9\n2025-03,Großau,Brook,1\n2025-03,Brook,BRO\u00adOK\u200b,7")
    wayvane.load("card-totals", "period,city,issued\n2025-04,BROOK,8")
    assert {name for row in stored(wayvane, "cards", "issuer", "city") for name in row} == {"Großau", "Brook"}
    assert stored(wayvane, "card-totals", "city") == [("Brook",)]
    for hub in ("Pier", "PIER"):
        wayvane.store("flow", rows(daily(30), hub=hub))
    with wayvane.serving("--no-jobs") as client:
        assert client.post("/cards/distribution", json={"issued": {"brook": 5}}).json()["cities"] == ["Brook", "Großau"]
        assert client.post("/flow/forecast", json={"hub": "pier\u200b"}).is_success
        assert client.get("/data?kind=flow").json()[0]["rows"] == 30


def test_names_that_only_look_alike_stay_apart_with_a_warning(wayvane):
    report = wayvane.load("cards", CARDS + "2025-03,St Malo,St. Malo,9")
    assert report.warnings == ["'St Malo' and 'St. Malo' look alike, and are stored as different names."]


def test_an_upgrade_merges_spellings_and_sets_aside_what_conflicts(wayvane):
    with zipfile.ZipFile(ROOT / "tests/releases/0.1.0/home.zip") as backup:
        backup.extractall(wayvane.settings["home"])
    with closing(sqlite3.connect(wayvane.settings["home"] / "wayvane.db")) as released, released:
        released.executescript("""
            INSERT INTO flow_series VALUES (2, 'PIER'), (3, 'Quay'), (4, 'Harbour\u200b');
            INSERT INTO flow SELECT timestamp, 2, passengers, 'CN' FROM flow WHERE series = 1 ORDER BY 1 LIMIT 3;
            UPDATE flow SET passengers = 1 WHERE series = 2 AND timestamp = 1641168000;
            INSERT INTO flow VALUES (0, 2, 5, NULL), (0, 3, 6, NULL), (0, 4, 7, NULL);
        """)
    assert "1 row(s) of flow are set aside" in wayvane.run("data").stderr
    flow = wayvane.home.observations.read("flow").cast({"hub": pl.String})
    assert dict(flow["hub"].value_counts().rows()) == {"Harbour": 201, "Pier": 201, "Quay": 1}
    assert sorted(flow.filter(timestamp=datetime(1970, 1, 1))["hub", "passengers"].rows()) == [
        ("Harbour", 7),
        ("Pier", 5),
        ("Quay", 6),
    ]
    assert wayvane.store("flow", rows([1], hub="New")).added == 1
    with wayvane.serving("--no-jobs") as client:
        assert client.get("/data?kind=flow").json()[0]["set_aside"] == 1
        aside = client.get("/data/flow?set_aside=true", headers=ADMIN).content
    assert pl.read_csv(aside, try_parse_dates=True).row(0)[:3] == ("PIER", datetime(2022, 1, 3), 1)
    assert wayvane.load("flow", aside).updated == 1


def test_a_request_files_column_that_would_change_the_answer_is_used_or_refused(wayvane):
    trips = [{"price": 500}, {"price": 900, "return_date": "2026-11-14"}]
    wayvane.store("fares", quotes(*trips))
    wayvane.train("fares")
    head, row = (
        "ref,origin,destination,departure_date,return_date,booking_date",
        "r1,PEK,SHA,2026-11-10,2026-11-14,2026-11-06",
    )
    with wayvane.serving("--no-jobs") as client:
        answer = client.post("/fares/advice/file", content=f"{head}\n{row}")
        assert (pl.read_csv(answer.content)["price"].item(), answer.headers["x-ignored-columns"]) == (900, "ref")
        for header, first in (("adults", "ignore"), ("flexday", "column")):
            text = f"{head},{header}\n{row},2"
            assert client.post("/fares/advice/file", content=text).json()["choices"][0]["option"] == first
            assert client.post(f"/fares/advice/file?ignore={header}", content=text).is_success
