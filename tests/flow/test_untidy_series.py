"""Series as planners have them, with their inputs and sums."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from tests.flow.hubs import DAY, WEEK, daily, forecast, hourly, monthly, noise, predicted, rows, series
from tests.helpers import ADMIN, Installation
from wayvane.tasks.flow.schemas import FlowAnswer
from wayvane_models import flow

START, DAYS = datetime(2022, 1, 3), 300
STRIKES = (np.random.default_rng(0).random(DAYS + 7) < 0.1) | (np.arange(DAYS + 7) == DAYS + 2)


def every(step, counts):
    times = [START + step * number for number in range(len(counts))]
    return pl.DataFrame({"hub": "Hub", "timestamp": times, "passengers": counts})


@pytest.mark.parametrize("step", [timedelta(minutes=5), timedelta(hours=4), timedelta(28)])
def test_any_regular_step_is_kept(step):
    found = forecast(series(every(step, 2000 * noise(60))), 3)
    assert found.times.tolist() == [START + step * number for number in (60, 61, 62)]
    assert found.distribution.passengers == pytest.approx(2000, rel=0.1)


def test_closed_days_and_hours_are_left_out():
    weekdays = forecast(series(rows(daily(70)).filter(pl.col("timestamp").dt.weekday() < 6)), 10)
    by_day = forecast(series(rows(hourly(500), "1h").filter(pl.col("timestamp").dt.hour().is_between(8, 17))), 30)
    assert {time.weekday() for time in weekdays.times.tolist()} == set(range(5))
    assert {time.hour for time in by_day.times.tolist()} == set(range(8, 18))


@pytest.mark.parametrize("factor", [10, 0.06])
def test_a_typo_or_a_part_period_at_the_end_is_named_and_set_aside(factor):
    counts = monthly(14, swing=0)
    found = forecast(series(rows(counts * np.where(np.arange(14) == 13, factor, 1), "1mo")), 3)
    assert found.distribution.passengers == pytest.approx(5000, rel=0.1)
    assert any("2023-02" in warning for warning in found.warnings)


def test_a_sharp_peak_that_recurs_is_signal():
    counts = np.where(np.arange(60 * 24) % 24 == 8, 1100, 100) * noise(60 * 24, 0.01)
    assert predicted(counts, 24, "1h")[8] == pytest.approx(1100, rel=0.1)


def test_a_running_total_is_called_one(wayvane):
    counts = rows(daily(60).cumsum())
    assert "running total" in " ".join(wayvane.store("flow", counts).warnings)
    assert "running total" in " ".join(forecast(series(counts)).warnings)


def test_the_next_minutes_follow_how_the_hub_is_doing_now():
    day = np.repeat(DAY + 0.2, 4) * 200
    busy = np.repeat(np.random.default_rng(0).uniform(0.6, 1.4, 22), 96)
    busy[-96:] = 1.35
    hubs = [
        every(timedelta(minutes=15), np.tile(day, 22) * busy * noise(22 * 96, seed=n))[:-40].with_columns(
            hub=pl.lit(hub)
        )
        for n, hub in enumerate("ABC")
    ]
    history = flow.History(pl.concat(hubs))
    found = flow.forecast(flow.train(history).model, history, 1, hubs="A")
    assert found["passengers"][0] == pytest.approx(1.35 * day[-40], rel=0.1)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("inputs")) as wayvane:
        hubs = rows(daily(DAYS) * np.where(STRIKES[:DAYS], 0.6, 1), hub="Rail"), rows(daily(DAYS, 1), hub="Bus")
        wayvane.store("flow", pl.concat(hubs))
        inputs = rows(STRIKES, hub="Rail").select("hub", "timestamp", name=pl.lit("strike"), value="passengers")
        wayvane.store("flow-inputs", inputs)
        wayvane.train("flow", settings={"chronos": "off"})
        with wayvane.serving("--no-jobs") as client:
            client.wayvane = wayvane
            yield client


def ask(client, **request):
    response = client.post("/flow/forecast", json={"horizon": 7} | request)
    assert response.status_code == 200, response.text
    return FlowAnswer.model_validate(response.json())


def test_an_input_moves_its_day_and_a_what_if_overrides_it(client):
    def third_day(**request):
        return ask(client, hub="Rail", explain=True, **request).points[2]

    usual, known = 1000 * WEEK[(DAYS + 2) % 7], third_day()
    called_off, unknown = (third_day(inputs={"strike": [0, 0, value, 0, 0, 0, 0]}) for value in (0, None))
    assert (known.passengers, called_off.passengers) == pytest.approx((0.6 * usual, usual), rel=0.1)
    assert np.ptp(unknown.intervals["80"]) > np.ptp(called_off.intervals["80"])
    assert sum(known.effects.values()) == pytest.approx(known.passengers)
    assert known.effects["inputs"] < -0.2 * usual


def test_parts_add_up_to_their_total_whose_interval_is_no_wider_than_theirs(client):
    answer = ask(client, hubs=["Rail", "bus"], horizon=40, every="month")
    assert [point.whole for point in answer.points] == [False, True, False]
    total, *parts = (each.points[1] for each in (answer, *answer.parts))
    assert total.passengers == pytest.approx(sum(part.passengers for part in parts))
    widths = [np.ptp(part.intervals["80"]) for part in parts]
    assert max(widths) * 0.9 < np.ptp(total.intervals["80"]) <= sum(widths)


def test_a_calendar_is_set_without_importing_again(client):
    assert any("calendar" in warning for warning in ask(client, hub="Bus").warnings)
    client.put("/hubs/calendars", json={"hubs": ["Bus"], "calendars": ["GB-LND"]}, headers=ADMIN).raise_for_status()
    assert "Christmas Day" in [holiday.name for holiday in ask(client, hub="Bus", horizon=60).holidays]


def test_one_command_writes_all_hubs_to_a_workbook(client):
    client.wayvane.run("forecast", "-o", "hubs.xlsx")
    assert set(pl.read_excel(client.wayvane.folder / "hubs.xlsx")["hub"]) >= {"Rail", "Bus"}
