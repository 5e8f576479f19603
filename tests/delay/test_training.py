from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import log_loss, roc_auc_score

from tests.delay.airline import FIRST_DAY, FLIGHTS, KEY, MINUTE, WEEK
from wayvane_models.delay import History, Model, compare, grade, metrics, score, train
from wayvane_models.errors import TrainingError
from wayvane_models.training import ERRORS, Options


def skills(table, method):
    return {row["lead"]: row["skill"] for row in table.rows if row["method"] == method}


def test_skill_grows_as_departure_nears_and_xgboost_wins(trained):
    boosted, forest = (skills(trained.report[0], method) for method in ("xgboost", "random-forest"))
    assert trained.method == "xgboost"
    assert 0 < boosted["a day ahead"] < boosted["two hours"] < boosted["after pushback"]
    assert 0.3 < forest["after pushback"] < boosted["after pushback"]
    assert set(skills(trained.report[0], "prior").values()) == {0}


def test_cancelled_and_diverted_flights_are_neither_dropped_nor_on_time(model, history):
    answer = grade(model, history, FLIGHTS.tail(1).select(KEY), 60 * MINUTE, "prior").row(0, named=True)
    assert answer["probabilities"][0] == pytest.approx((FLIGHTS["arr_delay"] < 15).mean(), abs=3e-4)
    assert answer["cancellation_probability"] == pytest.approx(FLIGHTS["cancelled"].mean(), abs=1e-5)


def test_a_live_model_is_scored_on_later_moments_alone(trained, history):
    since = trained.through - timedelta(2)
    record = score(trained.model, history, since)
    assert record.schema == trained.errors.schema == ERRORS
    assert record["moment"].min() > since - timedelta(hours=1)
    assert record["error"].sum() < record["baseline"].sum()
    assert score(trained.model, history, trained.through).is_empty()


def test_the_backtest_learns_nothing_from_the_flights_that_judge_it():
    def said(flights):
        calibration = compare(History(flights), Options())[2]
        return next(row for row in calibration.rows if row["lead"] == "schedule alone" and row["share"] == "forecast")

    last_day = pl.col("flight_date") == WEEK["flight_date"].max()
    assert said(WEEK) == said(WEEK.with_columns(pl.col("dep_delay", "arr_delay") + 200 * last_day))


def test_cut_points_are_a_setting_that_the_artifact_keeps(tmp_path):
    history = History(WEEK.drop("tail_number"))
    train(history, Options(settings={"cuts": "5, 30,90,180"})).model.save(tmp_path)
    model = Model.load(tmp_path)
    assert model.labels == ["under 5 min", "5-29 min", "30-89 min", "90-179 min", "180 min or more"]
    answer = grade(model, history, WEEK.tail(1).select(KEY), 60 * MINUTE, "prior").row(0, named=True)
    assert answer["probabilities"][0] == pytest.approx((WEEK["arr_delay"] < 5).mean(), abs=1e-3)
    assert answer["late_probability"] == pytest.approx((WEEK["arr_delay"] >= 15).mean(), abs=1e-3)


def test_tuning_is_repeatable_and_says_what_it_found():
    options = Options(tune=True, seed=3, settings={"population": "3", "iterations": "0", "fitness": "accuracy"})
    first, second = (train(History(WEEK), options) for _ in range(2))
    assert_frame_equal(first.errors, second.errors)
    assert sum("after tuning" in note for note in first.notes) == 4
    assert any("convergence" in table.title for table in first.report)


def test_with_few_flights_the_prior_answers_and_a_note_says_why():
    history = History(FLIGHTS.head(150))
    trained = train(history, Options(methods=["random-forest"]))
    assert trained.method == "prior"
    assert "Too few flights" in trained.notes[0]
    assert grade(trained.model, history, FLIGHTS.head(9), 60 * MINUTE, "xgboost")["late_probability"].n_unique() == 1


def test_flights_that_were_all_on_time_can_be_trained_on():
    punctual = WEEK.with_columns(dep_delay=0, arr_delay=0, cancelled=False, diverted=False)
    options = Options(methods=["random-forest"], settings={"population": "3", "iterations": "0"})
    model = train(History(punctual), options).model
    for method in ("xgboost", "random-forest"):
        assert grade(model, History(punctual), punctual[KEY], 60 * MINUTE, method)["late_probability"].max() < 0.01


@pytest.mark.parametrize(
    ("flights", "settings", "cause"),
    [
        (FLIGHTS.drop("arr_delay", "dep_delay"), {}, "50 flights with an arr_delay"),
        (
            FLIGHTS.filter(flight_date=FIRST_DAY).sort("due").head(55).with_columns(arr_delay=900, dep_delay=900),
            {},
            "too short",
        ),
        (WEEK, {"cuts": "15,60"}, "four rising"),
        (WEEK, {"cuts": "60,15,120,240"}, "four rising"),
        (WEEK, {"cuts": "15,an hour,120,240"}, "whole numbers"),
        (WEEK, {"fitness": "luck"}, "rps or accuracy"),
        (WEEK, {"population": "2"}, "from 3 to 100"),
    ],
)
def test_training_names_what_is_wrong(flights, settings, cause):
    with pytest.raises(TrainingError, match=cause):
        train(History(flights), Options(settings=settings))


def test_scores_agree_with_scikit_learn_and_with_arithmetic():
    random = np.random.default_rng(0)
    probabilities, grades = random.dirichlet(np.ones(5), 200), random.integers(5, size=200)
    tied = probabilities[:, 0].round(1)
    assert metrics.auc(tied, grades == 0) == pytest.approx(roc_auc_score(grades == 0, tied))
    assert metrics.log_loss(probabilities, grades) == pytest.approx(log_loss(grades, probabilities))
    assert metrics.ranked_probability_score(np.array([[0.5, 0.5, 0, 0, 0]]), np.array([2])) == [0.25 + 1]


def test_without_departure_delays_the_schedule_still_teaches_something():
    trained = train(History(WEEK.drop("dep_delay")), Options())
    assert "hours, departed" in trained.notes[0]
    assert grade(trained.model, History(WEEK), WEEK[KEY], timedelta(9), "xgboost")["late_probability"].std() > 0.01
