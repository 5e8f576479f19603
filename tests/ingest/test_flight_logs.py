"""Flights and weather, as airports and airlines keep them."""

from datetime import date

import pytest

from tests.ingest.files import FLIGHTS, stored

OUTCOME = ("flight_date", "carrier", "flight_number", "origin", "dep_delay", "arr_delay")


@pytest.mark.parametrize(
    "log",
    [
        f"{FLIGHTS},actual_dep,actual_arr\n2025-01-14,CA,1831,PEK,SHA,23:00,01:10,00:35,02:50",
        f"{FLIGHTS},actual_dep,actual_arr\n2025-01-14,CCA,1831,ZBAA,ZSSS,"
        "2025-01-14T15:00Z,2025-01-14T17:10Z,2025-01-14T16:35Z,2025-01-14T18:50Z",
        "航班号,出发机场,到达机场,计划出发,计划到达,实际出发,实际到达\n"
        "CA1831,PEK,SHA,1736866800,1736874600,1736872500,1736880600",
        "flight,from,to,sched_dep,sched_arr,actual_dep,actual_arr,status\n"
        "CA 1831,PEK,SHA,14/01/2025 23:00,15/01/2025 01:10,15/01/2025 00:35,15/01/2025 02:50,Landed",
    ],
    ids=["clocks", "utc-and-icao", "unix", "timestamps"],
)
def test_times_in_any_spelling_give_the_same_delays(wayvane, log):
    wayvane.load("flights", log)
    assert stored(wayvane, "flights", *OUTCOME) == [(date(2025, 1, 14), "CA", "1831", "PEK", 95, 100)]


@pytest.mark.parametrize("word", ["Cancelled", "CANCELADO", "取消"])
def test_a_status_word_cancels(wayvane, word):
    wayvane.load("flights", f"{FLIGHTS},status\n2025-01-14,CA,1831,PEK,SHA,10:00,12:00,{word}")
    assert stored(wayvane, "flights", "cancelled") == [(True,)]


def test_a_raw_metar_is_decoded(wayvane):
    wayvane.load("weather", "202312010000 METAR KEWR 010000Z 10012G30KT 0800 TSSN OVC004 M01/M02 A2999=\n", "metar.txt")
    found = stored(wayvane, "weather", "airport", "wind_kt", "gust_kt", "ceiling_ft", "temp_c", "thunder", "snow")
    assert found == [("EWR", 12, 30, 400, -1, True, True)]


def test_a_raw_taf_gives_a_forecast_for_each_hour(wayvane):
    taf = "202605301730 TAF KATL 301730Z 3018/3100 29007KT P6SM BKN035 FM302100 07025KT 2SM TSRA OVC005=\n"
    wayvane.load("weather-forecasts", taf, "taf.txt")
    winds = {time.hour: wind for time, wind in stored(wayvane, "weather-forecasts", "time", "wind_kt")}
    assert (winds[18], winds[20], winds[21], winds[23]) == (7, 7, 25, 25)


def test_iowa_mesonets_units_and_missing_values_are_read(wayvane):
    wayvane.load("weather", "station,valid,tmpf,vsby,sknt,gust\nATL,2026-05-31 21:52,50.00,10.00,5.00,M")
    assert stored(wayvane, "weather", "temp_c", "visibility_km", "gust_kt") == [(10, pytest.approx(16.1, 0.01), None)]
