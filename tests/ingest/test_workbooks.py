import io
from datetime import date, datetime

import pytest
import xlsxwriter

from tests.ingest.files import FARES, FLIGHTS, refusal, stored, workbook

DAY = date(2025, 3, 20)
HEAD = FARES.strip().split(",")


def test_a_merged_cell_fills_its_range(wayvane):
    rows = [["Fares"], [], [*HEAD, "cabin"], ["A", "B", "EUR", DAY, DAY, 9, "first"], [None, "C", "EUR", DAY, DAY, 8]]
    wayvane.load("fares", workbook(rows, merged=["A1:G1", "A4:A5", "G4:G5"]))
    assert stored(wayvane, "fares", "origin", "cabin") == [("A", "first")] * 2


@pytest.mark.parametrize(
    "content",
    [
        workbook(
            [["Day", "East", None, "West"], [None, "In", "Out", "In", "Total"], [DAY, 1, 2, 3, 3]],
            ["A1:A2", "B1:C1", "D1:E1"],
        ),
        workbook([[None, "East", None, "West"], ["Day", "In", "Out", "In", "Total"], [DAY, 1, 2, 3, 3]]),
        "Counts,,,,\nDay,East,,West,\n,In,Out,In,Total\n2025-03-20,1,2,3,3\n",
    ],
    ids=["merged", "unmerged", "saved as CSV"],
)
def test_a_header_in_two_rows_names_every_column(wayvane, content):
    wayvane.load("flow", content, wide="hub")
    assert stored(wayvane, "flow", "hub", "passengers") == [("East In", 1), ("East Out", 2), ("West In", 3)]


def test_a_long_table_may_group_its_headers(wayvane):
    top, lower = ["Route", None, "Departure", None, "Query date", "Price"], ["From", "To", "Date", "Time"]
    rows = [top, lower, ["A", "B", DAY, (0.5, "hh:mm"), DAY, 9]]
    wayvane.load("fares", workbook(rows, ["A1:B1", "C1:D1", "E1:E2", "F1:F2"]), set=["currency=EUR"])
    assert stored(wayvane, "fares", "destination", "departure_date", "departure_time") == [("B", DAY, "12:00")]


def test_a_duration_is_a_delay_or_a_time_of_day(wayvane):
    times = [(0.25, "[h]:mm"), (1, "[h]:mm"), (-5 / 1440, "[h]:mm"), (80 / 1440, "h:mm")]
    wayvane.load(
        "flights", workbook([[*FLIGHTS.split(","), "dep_delay", "arr_delay"], [DAY, "AY", 1, "HEL", "OUL", *times]])
    )
    assert stored(wayvane, "flights", "flight_number", "sched_dep", "sched_arr", "dep_delay", "arr_delay") == [
        ("1", 360, 1440, -5, 80)
    ]


def test_hours_that_were_filled_down_are_whole(wayvane):
    rows = [["Pier", (45_000 + hour / 24 - hour * 1e-8, "yyyy-mm-dd hh:mm"), 5] for hour in range(900)]
    assert wayvane.load("flow", workbook([["hub", "time", "passengers"], *rows])).added == 900
    assert {(time.minute, time.second) for (time,) in stored(wayvane, "flow", "timestamp")} == {(0, 0)}


def test_a_number_keeps_its_value_beside_text_in_another_spelling(wayvane):
    rows = [["Pier", datetime(2025, 3, day, 6), count] for day, count in enumerate([1.234, "2.345,5", "3.456"], 1)]
    wayvane.load("flow", workbook([["hub", "time", "passengers"], *rows, ["Total", None, 9]]))
    assert stored(wayvane, "flow", "passengers") == [(1.234,), (2345.5,), (3456,)]


def test_a_cells_currency_format_must_agree_with_its_row(wayvane):
    formats = ["#,##0.00 [$€-407]", '"£"#,##0', "[$-409]0.00", '_-* #,##0.00\\ "zł"_-']
    rows = [["A", f"B{n}", "EUR", DAY, DAY, (95.125, shown)] for n, shown in enumerate(formats)]
    report = wayvane.load("fares", workbook([HEAD, *rows]), skip_bad_rows=True)
    assert [(row.row, row.value) for row in report.bad_rows] == [(3, "95.125 £"), (5, "95.125 zł")]
    assert stored(wayvane, "fares", "price") == [(95.125,)] * 2


def test_an_error_in_a_cell_is_a_bad_row(wayvane):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["hub", "date", "passengers"])
        sheet.write_row(1, 0, ["Pier", "2025-03-20"])
        sheet.write_formula(1, 2, "=1/0", None, "#DIV/0!")
    assert "'#DIV/0!' is not a count" in refusal(wayvane, "flow", file.getvalue())[0]


def test_dates_that_a_spreadsheet_has_half_converted_are_refused(wayvane):
    days = [date(2025, 11, 3), date(2025, 12, 3), "13/03/2025", "14/03/2025"]
    assert (
        "swapped"
        in refusal(wayvane, "flow", workbook([["hub", "date", "passengers"], *(["Pier", day, 5] for day in days)]))[0]
    )
