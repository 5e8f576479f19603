from datetime import UTC, date, datetime

import polars as pl
import pytest

from tests.helpers import SHARED, needs_shared
from tests.ingest.files import stored
from wayvane.errors import Invalid
from wayvane.store.tables import SHAPES


@pytest.mark.parametrize(
    "text",
    [
        '"FlightDate","Reporting_Airline","Flight_Number_Reporting_Airline","Origin","Dest","CRSDepTime","DepTime","CRSArrTime","DepDelay",\n'
        '2022-01-02,"AA","0034","OKC","SJC","0705","0703","2400",-2.00,',
        "FL_DATE,MKT_CARRIER,MKT_CARRIER_FL_NUM,ORIGIN,DEST,CRS_DEP_TIME,CRS_ARR_TIME,DEP_DELAY\n"
        "1/2/2022 12:00:00 AM,AA,34,OKC,SJC,705,2400,-2",
        ",YEAR,MONTH,DAY,AIRLINE,FLIGHT_NUMBER,ORIGIN_AIRPORT,DESTINATION_AIRPORT,"
        "SCHEDULED_DEPARTURE,DEPARTURE_TIME,SCHEDULED_ARRIVAL,DEPARTURE_DELAY\n"
        "7,2022,1,2,AA,34,OKC,SJC,705.0,703.0,2400.0,-2.0",
        "Year,Month,DayofMonth,UniqueCarrier,FlightNum,TailNum,Origin,Dest,CRSDepTime,CRSArrTime,DepDelay,ArrDelay\n"
        "2022,1,2,AA,34,NA,OKC,SJC,705,2400,-2,NA",
    ],
)
def test_each_bts_layout_gives_the_same_flight(wayvane, text):
    wayvane.load("flights", text)
    columns = "flight_date", "carrier", "flight_number", "sched_dep", "sched_arr", "dep_delay", "tail_number"
    assert stored(wayvane, "flights", *columns) == [(date(2022, 1, 2), "AA", "34", 425, 1440, -2, None)]


def test_bts_dates_that_a_spreadsheet_has_respelled_are_not_assumed_to_be_american(wayvane):
    text = "FL_DATE,OP_CARRIER,OP_CARRIER_FL_NUM,ORIGIN,DEST,CRS_DEP_TIME,CRS_ARR_TIME\n"
    text += '06/01/2019,9E,"3,280",ATL,CSG,1645,1732'
    with pytest.raises(Invalid, match="--date-order"):
        wayvane.load("flights", text)
    wayvane.load("flights", text, date_order="dmy")
    assert stored(wayvane, "flights", "flight_date", "flight_number") == [(date(2019, 1, 6), "3280")]


def test_nycflights13_gets_its_flags_and_our_units(wayvane):
    header = "year,month,day,dep_time,sched_dep_time,dep_delay,sched_arr_time,arr_delay,"
    header += "carrier,flight,tailnum,origin,dest,air_time,time_hour"
    flights = [("517", "2", "11"), ("NA", "NA", "NA"), ("520", "5", "NA")]
    rows = [
        f"2013,1,1,{left},515,{dep},819,{arr},UA,{n},N1,EWR,IAH,NA,x" for n, (left, dep, arr) in enumerate(flights, 1)
    ]
    wayvane.load("flights", "\n".join([header, *rows]))
    assert stored(wayvane, "flights", "cancelled", "diverted") == [(False, False), (True, False), (False, True)]
    wayvane.load(
        "weather", "origin,temp,dewp,wind_speed,precip,visib,time_hour\nEWR,50,32,11.50779,1,10,2013-01-01T06:00:00Z"
    )
    ((time, *values),) = stored(wayvane, "weather", "time", "temp_c", "wind_kt", "precip_mm", "visibility_km")
    assert (time, values) == (datetime(2013, 1, 1, 7, tzinfo=UTC), pytest.approx([10, 10, 25.4, 16.09], abs=0.01))


def test_flow_may_split_its_date_and_have_a_column_for_each_hub(wayvane):
    wayvane.load("flow", "Date,Hour,North,South\n2026-03-01,5,10,\n2026-03-01,06:00:00,11,21\n", wide="hub")
    wayvane.load(
        "flow", "Jahr,Monat,Gäste\n2025,12,7\n", column=["timestamp=Jahr+Monat", "passengers=Gäste"], set=["hub=Pier"]
    )
    assert stored(wayvane, "flow", "hub", "timestamp", "passengers") == [
        ("Pier", datetime(2025, 12, 1), 7),
        ("North", datetime(2026, 3, 1, 5), 10),
        ("North", datetime(2026, 3, 1, 6), 11),
        ("South", datetime(2026, 3, 1, 6), 21),
    ]


def test_rows_of_one_step_are_added_up_only_when_asked(wayvane):
    text = "date,port,direction,total\n2026-03-01,Pier,in,5\n2026-03-01,Pier,out,7\n2026-03-01,All,in,5\n"
    with pytest.raises(Invalid, match=r"row 2 \(5\) and file.csv, row 3 \(7\).*--sum"):
        wayvane.load("flow", text)
    wayvane.load("flow", text, sum=True, exclude=["hub=all"])
    assert stored(wayvane, "flow", "hub", "passengers") == [("Pier", 12)]


@pytest.mark.parametrize("offsets", [("-04:00", "-05:00"), ("", "")])
def test_the_two_passes_of_an_hour_that_summer_time_repeats_are_added_up(wayvane, offsets):
    rows = [f"JFK,2026-11-01T01:00{offset},{count}" for offset, count in zip(offsets, (3, 4), strict=True)]
    wayvane.load("flow", "\n".join(["hub,timestamp,passengers", *rows, "DEL,2026-11-01T01:00+05:30,9"]))
    assert stored(wayvane, "flow", "timestamp", "passengers") == [(datetime(2026, 11, 1, 1), n) for n in (9, 7)]


@pytest.mark.parametrize(("wide", "away"), [("city", ("A", "B", 1)), ("issuer", ("A", "B", 2))])
def test_a_card_matrix_loses_its_title_and_totals(wayvane, wide, away):
    text = "Card use\n\n,A,B,Issued\nA,9,1,10\nB,2,7,9\nSpent,11,8,19\n"
    wayvane.load("cards", text, wide=wide, set=["period=2026-Q2"])
    cells = stored(wayvane, "cards", "issuer", "city", "transactions")
    assert (len(cells), cells[1], wayvane.home.observations.span("cards")[0]) == (4, away, date(2026, 4, 1))


def test_an_issuer_that_has_no_column_is_not_taken_for_the_totals(wayvane):
    assert wayvane.load("cards", ",A,B\nA,90,10\nB,20,70\nC,30,40\n", wide="city", set=["period=2026"]).added == 6


REFUSED = {
    "noheader": "no header row",
    "nocarrier": "no column for flight_number",
    "kaggle2015": "is not an airport code",
}


@needs_shared
@pytest.mark.parametrize("path", sorted(SHARED.glob("samples/flights/*")), ids=lambda path: path.stem)
def test_real_bts_files_import_with_no_option_or_say_why_not(wayvane, path):
    if why := next((why for mark, why in REFUSED.items() if mark in path.name), None):
        with pytest.raises(Invalid, match=why):
            wayvane.load("flights", path.read_bytes())
    else:
        report = wayvane.load("flights", path.read_bytes())
        assert report.added == report.rows_read == len(pl.read_csv(path, infer_schema=False))


@needs_shared
@pytest.mark.parametrize(
    ("file", "options", "names"),
    [
        (
            "flow/hk_statistics_on_daily_passenger_traffic.csv",
            {"sum": True, "date_order": "dmy", "set": ["calendars=HK CN"]},
            16,
        ),
        ("flow/bitre_mon_pax_web.csv", {"set": ["calendars=AU"]}, 20),
        ("flow/TsaThroughput.SFO.csv", {"wide": "hub", "set": ["calendars=US"]}, 9),
        (
            "cards/bart_Ridership_201803.xlsx",
            {"wide": "issuer", "sheet": "Total Trips OD", "set": ["period=2018-03"]},
            46 * 46,
        ),
    ],
)
def test_real_flow_and_card_files_import_with_their_documented_options(wayvane, file, options, names):
    kind = file.partition("/")[0]
    wayvane.load(kind, (SHARED / "samples" / file).read_bytes(), **options)
    assert wayvane.home.observations.read(kind).n_unique(SHAPES[kind].series) == names
