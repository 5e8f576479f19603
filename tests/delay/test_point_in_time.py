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
from wayvane_models.delay.data.units import to_minutes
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


@settings(max_examples=8)
@given(moments, st.integers(0, 1000))
def test_a_history_that_is_updated_has_the_features_of_one_that_is_built_anew(moment, seed):
    random, rows, reports = (
        np.random.default_rng(seed),
        known_at(FLIGHTS, moment),
        WEATHER.sample(fraction=0.5, seed=seed),
    )
    rows = rows.sample(fraction=0.97, seed=seed)
    history = History(rows, reports)
    for step in range(12):
        some = FLIGHTS.filter(pl.col("due").is_between(moment - timedelta(2), moment + timedelta(1))).sample(
            30, seed=seed + step
        )
        odd = pl.Series(random.random(len(some)) < 0.3)
        some = some.with_columns(
            tail_number=pl.when(odd).then(pl.col("tail_number").shuffle(step)).otherwise("tail_number"),
            sched_dep=pl.when(odd.shuffle(step)).then(pl.lit("12:00")).otherwise("sched_dep"),
            cancelled=pl.col("cancelled").shuffle(step),
        )
        more = WEATHER.sample(20, seed=step).with_columns(pl.col("wind_kt") + step)
        history = history.updated(some, more)
        rows, reports = (pl.concat(pair, how="vertical_relaxed") for pair in ((rows, some), (reports, more)))
    fresh = History(rows, reports)
    flights = fresh.flights[np.abs(fresh.flights.due - to_minutes(moment)) < 2000]
    assert_frame_equal(pl.DataFrame(history.flights.records), pl.DataFrame(fresh.flights.records))
    for stage in Stage:
        one, other = (Cases.at(each, flights, flights.due - 60) for each in (history, fresh))
        assert_frame_equal(pl.DataFrame(one.views.records), pl.DataFrame(other.views.records))
        np.testing.assert_array_equal(features_of(history, stage, one).matrix, features_of(fresh, stage, one).matrix)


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
