from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from tests.delay.airline import FLIGHTS, KEY, LAST_DAY, MINUTE, SCHEDULE, WEATHER, known_at, noon
from wayvane_models.delay import History, grade
from wayvane_models.delay.data.cases import REACH, Cases, Stage
from wayvane_models.delay.data.flights import Flights, records_of_frame
from wayvane_models.delay.features.describe import features_of

moments = st.integers(-6 * 1440, 600).map(lambda minutes: noon(LAST_DAY) + minutes * MINUTE)


def around(moment):
    return FLIGHTS.filter(pl.col("due").is_between(moment - timedelta(1), moment + timedelta(3))).select(KEY)


@given(moments, st.sampled_from(["xgboost", "random-forest"]))
def test_nothing_after_as_of_changes_an_answer(model, history, moment, method):
    then = History(known_at(FLIGHTS, moment), WEATHER.filter(pl.col("time") <= moment))
    asked = around(moment)
    assert_frame_equal(grade(model, then, asked, moment, method), grade(model, history, asked, moment, method))


@settings(max_examples=10)
@given(moments, st.integers(0, 100))
def test_another_future_gives_the_same_answers(model, history, moment, seed):
    random, due = np.random.default_rng(seed), pl.col("due")
    later, size = due > moment + 30 * MINUTE, len(FLIGHTS)
    other = FLIGHTS.with_columns(
        pl.when(later).then(pl.Series(random.integers(0, 300, size))).otherwise("dep_delay").alias("dep_delay"),
        pl.when(later).then(pl.Series(random.integers(0, 300, size))).otherwise("arr_delay").alias("arr_delay"),
        cancelled=pl.when(later).then(pl.Series(random.random(size) < 0.5)).otherwise("cancelled"),
        tail_number=pl.when(due > moment + 180 * MINUTE).then(pl.lit("N1")).otherwise("tail_number"),
    )
    storms = WEATHER.with_columns(wind_kt=pl.when(pl.col("time") > moment).then(70).otherwise("wind_kt"))
    asked = around(moment)
    assert_frame_equal(grade(model, History(other, storms), asked, moment), grade(model, history, asked, moment))


@pytest.mark.parametrize("lead", [3 * 1440, 2 * 1440, 120, -30, -1440])
def test_an_answer_needs_no_rows_beyond_the_reach(model, history, lead):
    day = LAST_DAY - timedelta(5)
    first, last = day - REACH[0], day + REACH[1]
    near = FLIGHTS.filter(pl.col("flight_date").is_between(first, last))
    assert len(near) < len(FLIGHTS)
    part = History(near, WEATHER.filter(pl.col("time").dt.date().is_between(first, last)))
    asked = FLIGHTS.filter(flight_date=day).select(KEY)
    assert_frame_equal(grade(model, part, asked, lead * MINUTE), grade(model, history, asked, lead * MINUTE))


def test_a_retimed_flight_is_not_its_own_previous_leg(history):
    flight = FLIGHTS.filter(flight_date=LAST_DAY, tail_number="N0")[0]
    later = flight.select(SCHEDULE).with_columns(sched_dep=pl.lit("06:30"), sched_arr=pl.lit("09:40"))
    asked = Flights.of(history.complete(records_of_frame(later))[0])
    features = features_of(history, Stage.HOURS, Cases.at(history, asked, asked.due - 60))
    assert features["aircraft.turn_1"] > 0
    assert features["aircraft.legs_today"] == 0


def test_the_order_of_stored_rows_changes_nothing(model, history):
    shuffled = History(*(rows.sample(fraction=1, shuffle=True, seed=1) for rows in (FLIGHTS, WEATHER)))
    moment = noon(LAST_DAY)
    assert_frame_equal(grade(model, shuffled, around(moment), moment), grade(model, history, around(moment), moment))


def test_a_missing_aircraft_says_nothing_about_cancellation(model):
    asked = FLIGHTS.filter(flight_date=LAST_DAY, cancelled=False)
    unknown = FLIGHTS.with_columns(pl.when(pl.col("flight_date") < LAST_DAY).then("tail_number"))
    with_aircraft, without = (
        grade(model, History(stored, WEATHER), asked.select(SCHEDULE), 60 * MINUTE) for stored in (FLIGHTS, unknown)
    )
    assert (with_aircraft["late_probability"] != without["late_probability"]).any()
    assert (with_aircraft["cancellation_probability"] == without["cancellation_probability"]).all()
