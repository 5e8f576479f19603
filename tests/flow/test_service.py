import io
from datetime import date, datetime

import polars as pl
import pytest

from tests.flow.hubs import daily, hourly, monthly, points, rows
from tests.helpers import ADMIN, SHARED, Installation, needs_shared
from wayvane.tasks.flow import TASK
from wayvane.tasks.flow.schemas import FlowAnswer

PATH = "/flow/forecast"
TEN_MONTHS = points(rows(monthly(10), "1mo"))


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("flow")) as wayvane:
        hubs = [rows(daily(360), hub="Airport", calendars="HK CN"), rows(daily(60), hub="Pier")]
        wayvane.store("flow", pl.concat([*hubs, rows(hourly(200), "1h", hub="Gate")]))
        wayvane.train("flow", settings={"chronos": "off"})
        with wayvane.serving() as client:
            yield client


def test_an_answer_has_intervals_holidays_the_peak_and_the_chance_of_overflow(client):
    answer = client.post(PATH, json={"hub": "Airport", "horizon": 7, "levels": [80, 99.5], "capacity": 1000}).json()
    FlowAnswer.model_validate(answer)
    assert (answer["frequency"], answer["points"][0]["timestamp"]) == ("daily", "2022-12-29T00:00:00")
    assert list(answer["points"][0]["intervals"]) == ["80", "99.5"]
    assert {"date": "2023-01-01", "name": "New Year's Day", "calendar": "CN", "day_off": True} in answer["holidays"]
    assert answer["peak"]["timestamp"] == "2022-12-31T00:00:00"
    chances = [point["over_capacity_probability"] for point in answer["points"]]
    assert chances[2] > 0.9 > 0.1 > chances[5]
    assert answer["model"]["version"]


def test_an_import_moves_the_forecast_without_retraining(client):
    before = client.post(PATH, json={"hub": "Pier"}).json()
    csv = "hub,timestamp,passengers\nPier,2022-03-04,1100\n"
    client.post("/data/flow", content=csv, headers=ADMIN | {"Content-Type": "text/csv"}).raise_for_status()
    after = client.post(PATH, json={"hub": "Pier"}).json()
    assert after["points"][0]["timestamp"] == before["points"][1]["timestamp"]
    assert client.post(PATH, json={"hub": "Pier", "as_of": "2022-03-03"}).json()["points"] == before["points"]


def test_a_batch_equals_single_answers_and_keeps_failures_in_place(client):
    items = [{"hub": "Gate"}, {"hub": "airprt"}, {"history": TEN_MONTHS, "method": "grey-bp"}]
    gate, unknown, grey = client.post(f"{PATH}/batch", json={"items": items}).json()["items"]
    assert [gate, grey] == [client.post(PATH, json=item).json() for item in items[::2]]
    assert unknown["error"]["status"] == 404
    assert "Did you mean 'Airport'" in unknown["error"]["detail"]
    assert FlowAnswer.model_validate(grey).grey.checks_passed


def test_an_answer_comes_as_csv(client):
    table = pl.read_csv(io.BytesIO(client.post(PATH, json={"hub": "Gate"}, headers={"Accept": "text/csv"}).content))
    assert len(table) == 48
    assert (table["low_95"] <= table["low_80"]).all()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "`hubs` or `history`"),
        ({"history": TEN_MONTHS[:3]}, "at least 4"),
        ({"history": TEN_MONTHS + TEN_MONTHS[:1]}, "2 times"),
        ({"history": TEN_MONTHS, "calendars": "XX"}, "'XX'"),
        ({"history": TEN_MONTHS, "horizon": 61}, "at most 60"),
        ({"history": [*TEN_MONTHS, {"timestamp": "2023-01", "passengers": -1}]}, "passengers"),
        ({"hub": "Gate", "levels": [100]}, "levels"),
        ({"hub": "Gate", "capacity": 1e39}, "capacity"),
        ({"hub": "Gate", "as_of": "2001-01-01"}, "first observation"),
        ({"hub": "Gate", "method": "magic"}, "seasonal-naive"),
        ({"hub": "Gate", "method": "chronos"}, "`chronos` extra"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(client, body, cause):
    response = client.post(PATH, json=body)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_a_history_in_the_request_adds_up_the_hour_that_summer_time_repeats(client):
    times = pl.datetime_range(
        datetime(2022, 11, 6), datetime(2022, 11, 6, 23), "1h", time_zone="US/Eastern", eager=True
    )
    history = [{"timestamp": time.isoformat(), "passengers": 10} for time in times]
    answer = client.post(PATH, json={"history": history, "horizon": 24, "method": "seasonal-naive"}).json()
    assert sum(point["passengers"] for point in answer["points"]) == 250


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("US/Eastern", date(2022, 3, 13), 23),
        ("US/Eastern", date(2022, 11, 6), 25),
        ("Asia/Kolkata", date(2022, 3, 13), 24),
    ],
)
def test_odd_days_and_offsets_lose_no_passengers(wayvane, zone, day, hours):
    times = pl.datetime_range(day, datetime(*day.timetuple()[:3], 23), "1h", time_zone=zone, eager=True)
    wayvane.load("flow", "hub,timestamp,passengers\n" + "".join(f"Gate,{time.isoformat()},10\n" for time in times))
    series = TASK.history({"flow": [wayvane.home.observations.read("flow")]}).series("Gate")
    assert (len(series), series.known().sum()) == (24, 10 * hours)


def test_a_long_column_of_whole_counts_raises_no_doubt_about_its_decimal_mark(wayvane):
    counts = rows(range(3000), start=datetime(2010, 1, 1)).cast({"passengers": pl.Int64})
    assert wayvane.load("flow", counts.write_csv()).added == 3000


def test_a_history_needs_no_data_or_training(wayvane):
    with wayvane.serving() as client:
        answer = client.post(PATH, json={"history": TEN_MONTHS[:4], "horizon": 2}).json()
        refusal = client.post(PATH, json={"history": TEN_MONTHS, "method": "xgboost"})
    assert [point["timestamp"] for point in answer["points"]] == ["2022-05-03T00:00:00", "2022-06-03T00:00:00"]
    assert answer["model"]["version"] is None
    assert (refusal.status_code, "wayvane train flow" in refusal.text) == (422, True)


def test_the_demos_past_does_not_change_overnight():
    today, tomorrow = (TASK.demo(date(2026, 3, day))["flow"] for day in (10, 11))
    both = today.join(tomorrow, on=["hub", "timestamp"])
    assert len(both) > 0.99 * len(today)
    assert both["passengers"].equals(both["passengers_right"])


@needs_shared
def test_a_publishers_file_is_forecast_from_the_command_line(wayvane):
    wayvane.run(
        "import",
        "flow",
        SHARED / "samples/flow/hk_statistics_on_daily_passenger_traffic.csv",
        "--sum",
        "--date-order",
        "dmy",
    )
    (wayvane.folder / "asked.csv").write_text("hub,horizon,levels\nAirport,3,90\n")
    wayvane.run("predict", "flow", "asked.csv", "-o", "answers.csv")
    table = pl.read_csv(wayvane.folder / "answers.csv")
    assert (table["passengers"] < table["high_90"]).to_list() == [True] * 3
