from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from tests.delay.airline import BLOCK, FLIGHTS, KEY, LAST_DAY, MINUTE, SCHEDULE, WEATHER, known_at, noon
from wayvane_models.delay import METHODS, History, Model, grade
from wayvane_models.delay.curves import KNOTS, Curves, delay_with

NOW = noon(LAST_DAY)
TODAY = FLIGHTS.filter(flight_date=LAST_DAY)
ORDINARY = TODAY.filter(pl.col("arr_delay").is_not_null())


def is_flight(flight):
    return pl.all_horizontal(pl.col(name) == flight[name].item() for name in KEY)


def changed(flights, flight, **values):
    return flights.with_columns(
        pl.when(is_flight(flight)).then(pl.lit(value)).otherwise(name).alias(name) for name, value in values.items()
    )


@given(st.integers(-600, 200 * 1440), st.sampled_from(METHODS))
def test_every_answer_is_one_consistent_distribution(model, history, lead, method):
    answers = grade(model, history, TODAY.select(KEY), lead * MINUTE, method)
    chances, late = answers["probabilities"].to_numpy(), answers["late_probability"].to_numpy()
    assert (chances >= 0).all()
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-4)
    np.testing.assert_allclose(late, 1 - chances[:, 0], atol=1e-4)
    assert (answers["median_delay"] <= answers["p90_delay"]).all()
    assert ((answers["median_delay"].to_numpy() >= 15) == (late >= 0.5)).all()
    assert answers["cancellation_probability"].is_between(0, 1).all()


@given(st.lists(st.floats(-12, 12), min_size=len(KNOTS), max_size=len(KNOTS)), st.integers(-300, 900))
def test_a_curve_never_rises_and_has_an_inverse(logits, delay):
    curves = Curves.through(KNOTS, np.array([logits]), 7)
    here, later = curves.chances(np.array([delay, delay + 1]))[0]
    assert later <= here
    if 1e-6 < here < 1 - 1e-6:
        assert delay_with(curves, 0, here) == pytest.approx(delay, abs=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_answers_as_the_trained_one(model, history, method, tmp_path):
    model.save(tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".onnx"}
    asked, moment = FLIGHTS.tail(600).select(KEY), NOW - timedelta(3)
    expected = grade(model, history, asked, moment, method)
    assert_frame_equal(grade(Model.load(tmp_path), history, asked, moment, method), expected, check_exact=True)


@pytest.mark.parametrize("method", METHODS)
def test_one_flight_alone_equals_that_flight_in_a_batch(model, history, method):
    asked, moment = FLIGHTS.tail(480).gather_every(17).select(KEY), NOW - timedelta(3)
    alone = pl.concat(grade(model, history, row, moment, method) for row in asked.iter_slices(1))
    assert_frame_equal(alone, grade(model, history, asked, moment, method), abs_tol=2e-5)


def test_a_late_inbound_aircraft_delays_its_next_flight(model):
    inbound, flight = TODAY.filter(tail_number="N0").head(2).iter_slices(1)

    def answer(delay):
        stored = changed(FLIGHTS, inbound, dep_delay=delay, arr_delay=delay)
        return grade(model, History(stored, WEATHER), flight.select(KEY), 30 * MINUTE).row(0, named=True)

    assert answer(0)["grade"] == 0
    assert answer(100)["grade"] == 2
    assert 60 < answer(100)["median_delay"] < 100


def test_after_pushback_only_the_time_gained_on_the_way_is_open(model, history):
    flight = ORDINARY.head(1)
    asked = flight.select(SCHEDULE).with_columns(flight_number=pl.lit("9"), dep_delay=400)
    answer = grade(model, history, asked, -405 * MINUTE).row(0, named=True)
    assert (answer["status"], answer["grade"], answer["cancellation_probability"]) == ("departed", 4, 0)
    assert 385 < answer["median_delay"] < answer["p90_delay"] < 420


def test_a_flight_that_has_not_left_or_arrived_is_at_least_that_late(model):
    flight = ORDINARY.head(1)
    for dep_delay, lead in ((200, -90), (0, -BLOCK - 90)):
        stored = History(changed(FLIGHTS, flight, dep_delay=dep_delay, arr_delay=200), WEATHER)
        assert grade(model, stored, flight.select(KEY), lead * MINUTE)["probabilities"][0][0] < 0.02


def test_a_flight_that_is_not_stored_is_never_taken_for_overdue(model, history):
    asked = ORDINARY.head(1).select(SCHEDULE).with_columns(flight_number=pl.lit("9"))
    late, due = (grade(model, history, asked, lead * MINUTE) for lead in (-90, 0))
    assert_frame_equal(late.drop("warnings"), due.drop("warnings"))


def test_the_outcome_of_a_flight_that_is_over_stays_out_of_its_forecast(model, history):
    flight = ORDINARY.filter(pl.col("dep_delay") >= 0).head(1)
    after = NOW + timedelta(400)
    answer = grade(model, History(changed(FLIGHTS, flight, dep_delay=300, arr_delay=310), WEATHER), flight[KEY], after)
    assert (answer["status"].item(), answer["actual_delay"].item()) == ("landed", 310)
    assert answer["probabilities"].equals(grade(model, history, flight[KEY], MINUTE)["probabilities"])


@pytest.mark.parametrize("fate", ["cancelled", "diverted"])
def test_cancelled_and_diverted_flights_are_told_apart_and_have_no_delay(model, history, fate):
    answers = grade(model, history, FLIGHTS.filter(fate).select(KEY), NOW + timedelta(2))
    assert set(answers["status"]) == {fate}
    assert answers["actual_delay"].is_null().all()


def test_a_stopped_feed_falls_back_to_the_schedule(model):
    stopped = History(known_at(FLIGHTS, NOW - timedelta(hours=4)), WEATHER)
    asked = TODAY.filter(pl.col("due") > NOW - timedelta(hours=3)).select(KEY)
    answers = grade(model, stopped, asked, NOW)
    assert answers["feed_stopped"].all()
    assert answers["probabilities"].equals(grade(model, stopped, asked, timedelta(30))["probabilities"])


def test_a_quiet_night_is_no_stopped_feed(model):
    dawn = NOW - timedelta(hours=6, minutes=30)
    answers = grade(model, History(known_at(FLIGHTS, dawn), WEATHER), TODAY.select(KEY), dawn)
    assert not answers["feed_stopped"].any()
    assert (answers["probabilities"] != grade(model, History(TODAY), TODAY[KEY], timedelta(30))["probabilities"]).all()


def test_a_day_of_cancellations_is_no_stopped_feed(model):
    grounded = pl.col("due") > NOW - timedelta(hours=4)
    stored = FLIGHTS.with_columns(pl.when(~grounded).then(pl.col("dep_delay", "arr_delay")), cancelled=grounded)
    assert not grade(model, History(stored), TODAY.select(KEY), NOW)["feed_stopped"].any()


def test_an_import_that_is_a_few_minutes_behind_makes_nothing_overdue(model):
    busy = pl.concat(
        FLIGHTS.tail(240).with_columns(pl.col("flight_number", "tail_number") + str(copy)) for copy in range(30)
    )
    stored, asked = History(known_at(busy, NOW)), busy.filter(pl.col("due") > NOW + 60 * MINUTE).head(5).select(KEY)
    behind, further_behind = (grade(model, stored, asked, NOW + lag * MINUTE) for lag in (20, 28))
    assert not behind["feed_stopped"].any()
    assert_frame_equal(behind, further_behind)


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_history_still_gives_answers(model, method):
    asked = ORDINARY.select(*SCHEDULE, "tail_number", "dep_delay")
    answers = grade(model, History(FLIGHTS.clear(), WEATHER.clear()), asked, NOW, method)
    assert set(answers["status"]) == {"scheduled", "departed"}
    assert answers["late_probability"].is_between(0, 1).all()
