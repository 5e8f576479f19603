"""A column has one reading, which all its cells and the rest of the file decide. Two that remain are both shown."""

from datetime import UTC, date, datetime, timedelta

import pytest

from tests.helpers import ADMIN, Installation
from tests.ingest.files import FARES, FLIGHTS, refusal, stored

TODAY = datetime.now(UTC).date()


def counts(header, times):
    return f"hub;{header};passengers\n" + "".join(f"Pier;{time};{n}\n" for n, time in enumerate(times.split("|"), 1))


@pytest.mark.parametrize(
    ("header", "times", "first", "last"),
    [
        ("week", "202501|202502|202503", "2024-12-30", "2025-01-13"),
        ("month", "202501|202502|202503", "2025-01-01", "2025-03-01"),
        ("period", "2025-01|2025-02", "2025-01-01", "2025-02-01"),
        ("period", "202520|202521", "2025-05-12", "2025-05-19"),
        ("date", "2025-W02|2025W03", "2025-01-06", "2025-01-13"),
        ("year;week", "2025;2|2025;3", "2025-01-06", "2025-01-13"),
        ("year;quarter", "2025;2|2025;3", "2025-04-01", "2025-07-01"),
        ("quarter", "20252|20253", "2025-04-01", "2025-07-01"),
        ("year;month", "2025;March|2025;Apr", "2025-03-01", "2025-04-01"),
        ("period", "2006-07|2007-08|2008-09", "2006-01-01", "2008-01-01"),
        ("year", "2018/19|2019/20", "2018-01-01", "2019-01-01"),
        ("month", "2025年3月|2025年4月", "2025-03-01", "2025-04-01"),
        ("date", "25.06.10|25.06.11|25.06.12", "2025-06-10", "2025-06-12"),
        ("date", "10.06.25|11.06.25|12.06.25", "2025-06-10", "2025-06-12"),
        ("year;month;day", "25;6;1", "2025-06-01", "2025-06-01"),
        ("Date (mm/dd/yyyy)", "03/04/2025", "2025-03-04", "2025-03-04"),
        ("date", "01/11/2024|01/12/2024|01/01/2025", "2024-11-01", "2025-01-01"),
        ("month", "01/02/2025|01/03/2025|01/04/2025", "2025-02-01", "2025-04-01"),
        ("date;time", "2025-03-01;7.00|2025-03-01;17.30", "2025-03-01 07:00", "2025-03-01 17:30"),
        ("date;time", "2025-03-01;0|2025-03-01;100|2025-03-01;1300", "2025-03-01", "2025-03-01 13:00"),
        ("date;hour", "2025-03-01;1|2025-03-01;24", "2025-03-01 01:00", "2025-03-02"),
        ("timestamp", "1 Mar 2025 7 PM|Sun, 2 Mar 2025 08:00", "2025-03-01 19:00", "2025-03-02 08:00"),
        ("timestamp", "2025-03-01 00:59:59|2025-03-01 23:59:59", "2025-03-01 01:00", "2025-03-02"),
        ("timestamp", "2025-03-01 23:59:59", "2025-03-01 23:59:59", "2025-03-01 23:59:59"),
    ],
)
def test_times_are_read_together(wayvane, header, times, first, last):
    report = wayvane.load("flow", counts(header, times))
    assert (report.first, report.last) == (datetime.fromisoformat(first), datetime.fromisoformat(last))


@pytest.mark.parametrize(
    ("header", "times", "choices"),
    [
        ("date", "01/02/2025|01/03/2025|01/04/2025", [("date_order", "dmy"), ("date_order", "mdy")]),
        ("date", "25.06.10", [("date_order", "dmy"), ("date_order", "ymd")]),
        ("date", "13/04/2025|04/14/2025|03/04/2025", [("date_order", "dmy"), ("date_order", "mdy")]),
        (
            "date",
            "01/04/2025|02/04/2025|03/04/2025|04/04/2025|04/13/2025",
            [("date_order", "mdy"), ("date_order", "dmy")],
        ),
        ("period", "2025-11|2025-12|2025-13", [("periods", "month"), ("periods", "week")]),
        ("period", "2024-1|2024-2|2024-3|2024-4|2025-1", [("periods", "month"), ("periods", "quarter")]),
        ("month", "1901|1902|1903", []),
        ("month", "2025.09|2025.1|2025.11", []),
    ],
)
def test_times_with_two_readings_are_refused_with_both(wayvane, header, times, choices):
    assert refusal(wayvane, "flow", counts(header, times))[1] == choices
    for option, value in choices:
        assert wayvane.load("flow", counts(header, times), dry_run=True, **{option: value}).first


def test_what_can_be_true_settles_the_order(wayvane):
    assert wayvane.load("fares", FARES + "A,B,EUR,02/04/2025,05/03/2025,9").first == date(2025, 3, 5)


@pytest.mark.parametrize(
    ("times", "minutes"),
    [
        ("6.00;17.55", (360, 1075)),
        ("600.0;5.0", (360, 5)),
        ("0005;0010", (5, 10)),
        ("6.75;7.5", (405, 450)),
        ("0.25;0.302083333", (360, 435)),
        ("6:05 am;6h05", (365, 365)),
    ],
)
def test_times_of_day_are_read_together(wayvane, times, minutes):
    wayvane.load("flights", f"{FLIGHTS.replace(',', ';')}\n2025-03-20;AY;1;HEL;OUL;{times}")
    assert stored(wayvane, "flights", "sched_dep", "sched_arr") == [minutes]


def test_a_bare_hour_is_not_taken_for_minutes(wayvane):
    detail, choices = refusal(wayvane, "flights", f"{FLIGHTS}\n2025-03-20,AY,1,HEL,OUL,7,9")
    assert ("00:07" in detail, "07:00" in detail, ("clock", "h.mm") in choices) == (True, True, True)


def priced(*cells):
    rows = (f'A,B,{currency},2025-06-{day},2025-05-01,"{price}"\n' for day, (currency, price) in enumerate(cells, 10))
    return FARES + "".join(rows)


@pytest.mark.parametrize(
    ("cells", "prices"),
    [
        ([("USD", "$1,310"), ("USD", "$870")], [1310, 870]),
        ([("EUR", "1.310 €"), ("EUR", "EUR 87,-")], [1310, 87]),
        ([("JPY", "¥31,000"), ("CNY", "￥870.5"), ("CAD", "CA$5"), ("PLN", "1 234 zł")], [31000, 870.5, 5, 1234]),
        ([("KWD", "1.310"), ("USD", "8.5")], [1.31, 8.5]),
        ([("EUR", "131.125"), ("EUR", "1310.125")], [131.125, 1310.125]),
        ([("USD", "$120"), ("USD", "€95"), ("USD", "GBP 7"), ("USD", "A$9"), ("USD", "12K"), ("USD", "1 2")], [120]),
        ([("USD", "$1,310.50"), ("EUR", "1.310 €")], [1310.5]),
    ],
)
def test_a_price_is_read_with_its_currency_or_is_a_bad_row(wayvane, cells, prices):
    assert wayvane.load("fares", priced(*cells), skip_bad_rows=True).rejected == len(cells) - len(prices)
    assert [price for _, price in sorted(stored(wayvane, "fares", "departure_date", "price"))] == prices


def test_a_currency_with_three_decimals_leaves_the_mark_open(wayvane):
    assert refusal(wayvane, "fares", priced(("KWD", "1,310")))[1] == [("decimal", "."), ("decimal", ",")]


def test_a_headers_currency_fills_the_column_or_must_agree_with_it(wayvane):
    assert "in € by its header" in refusal(wayvane, "fares", priced(("USD", "9")).replace("price", "Price (€)"))[0]
    wayvane.load("fares", "from,to,departure_date,query_date,Price (EUR)\nA,B,2025-06-01,2025-05-01,9")
    assert stored(wayvane, "fares", "currency") == [("EUR",)]


def test_a_delay_is_minutes_or_a_duration_and_no_other_unit(wayvane):
    rows = [
        f"2025-03-20,AY,{n},HEL,OUL,07:00,08:00,{delay}"
        for n, delay in enumerate(["15 min", "1:20", "-0:05", "2 HRS"], 1)
    ]
    assert wayvane.load("flights", "\n".join([f"{FLIGHTS},dep_delay", *rows]), skip_bad_rows=True).rejected == 1
    assert stored(wayvane, "flights", "dep_delay") == [(15,), (80,), (-5,)]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("flow", "hub,date,passengers\nPier,{},5"),
        ("cards", "period,issuer,city,transactions\n{},A,B,5"),
        ("weather", "airport,time,temp_c\nJFK,{},5"),
        ("flights", FLIGHTS + ",arr_delay\n{},AY,1,HEL,OUL,07:00,08:00,5"),
    ],
)
def test_nothing_is_observed_more_than_a_day_from_now(wayvane, kind, text):
    assert "in the future" in refusal(wayvane, kind, text.format(TODAY + timedelta(2)))[0]
    assert wayvane.load(kind, text.format(TODAY + timedelta(1))).added == 1


def test_a_guessed_encoding_stands_only_where_no_name_depends_on_it(wayvane, tmp_path):
    polish = "hub,date,passengers\nKraków Główny,2025-03-20,5\n".encode("cp1250")
    detail, choices = refusal(wayvane, "flow", polish)
    assert ("Kraków Główny" in detail, ("encoding", "cp1250") in choices) == (True, True)
    assert ("encoding", "big5") in refusal(
        wayvane, "flow", "date,高雄,新竹\n2025-03-20,5,6".encode("big5"), wide="hub"
    )[1]
    assert wayvane.load("flow", "hub,date,passengers,note\nPier,2025-03-20,5,Fähre".encode("cp1252")).added == 1
    with Installation(tmp_path, encoding="windows-1250") as with_setting:
        for content in (polish, polish.decode("cp1250").encode()):
            with_setting.load("flow", content)
    assert stored(wayvane, "flow", "hub") == [("Pier",), ("Kraków Główny",)][::-1]


def test_over_http_a_refusal_names_query_parameters_and_lists_its_choices(wayvane):
    with wayvane.serving("--no-jobs") as client:
        refused = client.post("/data/flow", content=counts("date", "03/04/2025"), headers=ADMIN).json()
        assert ("date_order=dmy" in refused["detail"], "--" in refused["detail"]) == (True, False)
        chosen = refused["choices"][1]
        assert chosen == {"option": "date_order", "value": "mdy", "label": "03/04/2025 is 4 March 2025"}
        params = {chosen["option"]: chosen["value"]}
        assert client.post("/data/flow", content=counts("date", "03/04/2025"), params=params, headers=ADMIN).is_success
