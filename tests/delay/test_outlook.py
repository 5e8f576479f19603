"""Weather forecasts and announced times: what is known of a flight's future."""

from datetime import timedelta

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from tests.delay.airline import FLIGHTS, KEY, LAST_DAY, MINUTE, WEATHER, known_at, noon
from wayvane_models.delay import History, grade

EVE = noon(LAST_DAY - timedelta(1))
TOMORROW = FLIGHTS.filter(flight_date=LAST_DAY).select(KEY)


def forecasts(issued, **conditions):
    hours = WEATHER.filter(pl.col("time").is_between(issued, issued + timedelta(2)))
    return hours.with_columns(issued=pl.lit(issued), **conditions)


def announcing(minutes, at):
    """The last day's flights again, each announced so late."""
    clock = pl.col("flight_date").dt.combine(pl.col("sched_dep").str.to_time("%H:%M")) + minutes * MINUTE
    return FLIGHTS.filter(flight_date=LAST_DAY).with_columns(
        estimated_dep=clock.dt.strftime("%H:%M"), reported_at=pl.lit(at)
    )


def test_tomorrows_blizzard_raises_delays_and_cancellations_without_an_archive_of_forecasts(model, history):
    blizzard = forecasts(EVE - timedelta(hours=1), wind_kt=35.0, precip_mm=4.0, visibility_km=0.4, snow=True)
    usual, stormy = (grade(model, each, TOMORROW, EVE) for each in (history, History(FLIGHTS, WEATHER, blizzard)))
    assert stormy["late_probability"].mean() > usual["late_probability"].mean()
    assert stormy["cancellation_probability"].mean() > usual["cancellation_probability"].mean()


@settings(max_examples=8)
@given(st.integers(-1500, 100), st.integers(1, 600))
def test_no_forecast_or_announcement_after_as_of_changes_an_answer(model, minutes, later):
    moment = noon(LAST_DAY) + minutes * MINUTE
    known = [FLIGHTS, announcing(20, moment - 30 * MINUTE)], [forecasts(moment - timedelta(hours=3))]
    unknown = [announcing(200, moment + later * MINUTE)], [forecasts(moment + later * MINUTE, wind_kt=60.0)]

    def graded(flights, outlook):
        history = History(pl.concat(flights, how="diagonal"), WEATHER, pl.concat(outlook))
        return grade(model, history, TOMORROW, moment)

    assert_frame_equal(graded(*known), graded(known[0] + unknown[0], known[1] + unknown[1]))


def test_an_airports_own_board_is_enough_to_train_and_serve_departures(wayvane):
    board = known_at(FLIGHTS, noon(LAST_DAY)).filter(origin="ORD").drop("sched_arr", "arr_delay", "tail_number", "due")
    wayvane.store("flights", board.drop("diverted"))
    wayvane.train("delay")
    board.filter(flight_date=LAST_DAY).select(KEY).write_csv(wayvane.folder / "today.csv")
    wayvane.run("predict", "delay", "today.csv", "-o", "graded.csv")
    graded = pl.read_csv(wayvane.folder / "graded.csv")
    assert (set(graded["event"]), graded["error"].null_count()) == ({"departure"}, len(graded))
