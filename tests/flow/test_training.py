import os
from datetime import datetime

import numpy as np
import polars as pl
import pytest

from tests.flow.hubs import daily, forecast, hourly, monthly, rows, series, with_spring_festival
from tests.helpers import SHARED, needs_shared
from wayvane_models.errors import TrainingError
from wayvane_models.flow import History, compare, score, train
from wayvane_models.flow.method import Method
from wayvane_models.flow.methods import chronos
from wayvane_models.flow.methods.blend import Blend
from wayvane_models.flow.trials import RollingTest
from wayvane_models.training import Options

OPTIONS = Options(settings={"chronos": "off"})


@pytest.fixture(scope="module")
def history():
    days = [rows(daily(300, seed), hub=f"Day {seed}") for seed in range(2)]
    months = [rows(monthly(60, seed=seed), "1mo", datetime(2018, 1, 1), f"Month {seed}") for seed in range(3)]
    others = [rows(np.zeros(300), hub="Closed"), rows([1, 2, 3], "1m", hub="Minutes"), rows(hourly(340), "1h")]
    return History(pl.concat([*days, *months, *others, rows(monthly(5), "1mo", datetime(2022, 1, 1), "New")]))


@pytest.fixture(scope="module")
def trained(history):
    return train(history, OPTIONS)


def test_each_frequency_gets_a_model_that_beats_the_baseline_with_finite_scores(trained):
    assert set(trained.model.frequencies) == {"hourly", "daily", "monthly"}
    assert any(note.startswith("Minutes is left out") for note in trained.notes)
    for table in trained.report[::2]:
        scores = {row["method"]: row for row in table.rows}
        assert scores["blend"]["vs baseline"] < scores["seasonal-naive"]["vs baseline"] == 1
        assert 0.7 < scores["blend"]["in 80%"] < 0.95
        assert np.isfinite([[row["MASE"], row["WAPE"]] for row in table.rows]).all()


def test_a_new_hub_borrows_the_shape_of_the_year(history, trained):
    new = history.series("New")
    found = forecast(new, 7, trained.model, "xgboost")
    assert "in place of xgboost" in " ".join(found.warnings)
    assert found.distribution.passengers == pytest.approx(monthly(12)[5:], rel=0.1)


def test_scoring_uses_the_backtests_origins_from_a_moment_on(history, trained):
    since = datetime(2022, 9, 1)
    columns = ["moment", "baseline", "forecasts"]
    expected = trained.errors.filter(pl.col("moment") >= since)[columns]
    assert len(expected)
    assert score(trained.model, history, since)[columns].equals(expected)


def test_the_backtest_sees_nothing_after_an_origin():
    counts = daily(220)
    backtests = [
        RollingTest([series(rows(np.append(counts[:200], tail)))], Method.tried([]), OPTIONS)
        for tail in (counts[200:], counts[200:] * 1.5)
    ]
    pairs = [pair for pair in zip(*(each.trials for each in backtests), strict=True) if len(pair[0].case.past) <= 200]
    assert pairs[-1][0].is_covered_by("xgboost")
    for one, other in pairs:
        assert np.array_equal(one.distribution("blend").interval(80), other.distribution("blend").interval(80))


def test_with_one_hub_the_blends_row_is_of_weights_fitted_as_the_served_ones_are():
    trained = train(History(with_spring_festival(800)), OPTIONS)
    scores = {row["method"]: row["MASE"] for row in trained.report[0].rows}
    assert scores["blend"] != scores["gaussian-process"]
    assert trained.errors.select(pl.sum("error") / pl.sum("forecasts")).item() == pytest.approx(
        scores[trained.method], abs=1e-4
    )


def test_the_baseline_is_served_where_nothing_beats_it():
    exact = np.resize([5, 9, 2, 7, 7, 1, 4], 70) + (np.arange(70) == 3)
    assert train(History(rows(exact)), OPTIONS).method == "seasonal-naive"


def test_the_blend_cancels_opposite_errors_and_drops_the_useless():
    assert Blend.of({"a": np.ones(6), "b": -np.ones(6), "c": np.full(6, 9.0)}).weights == {"a": 0.5, "b": 0.5}


def test_the_grey_models_real_error_stands_beside_their_fit():
    methods, _, grey = compare(History(rows(monthly(10), "1mo")), OPTIONS)
    assert {"seasonal-naive", "ses", "gm11", "grey-bp"} <= {row["method"] for row in methods.rows}
    assert [row["in sample"] < row["next step"] for row in grey.rows] == [True, True]


def test_training_without_a_usable_hub_says_why():
    with pytest.raises(TrainingError, match="Add them up by 5 minutes"):
        train(History(rows([1, 2, 3], "1m")), OPTIONS)


def test_chronos_that_cannot_be_loaded_is_left_out_with_a_note(tmp_path):
    trained = train(History(rows(daily(20))), Options(settings={"chronos": str(tmp_path)}))
    assert any("go without chronos" in note for note in trained.notes)
    assert "chronos" not in trained.model.frequencies["daily"].methods


@pytest.mark.skipif(not (chronos.is_installed() and os.environ.get("TEST_CHRONOS")), reason="it downloads 456 MB")
def test_chronos_joins_the_contest_when_its_extra_is_installed():
    history = History(rows(daily(70), calendars="CN"))
    found = forecast(history.series("Hub"), 7, train(history, Options()).model, "chronos")
    assert found.method == "chronos"
    assert found.distribution.passengers == pytest.approx(daily(77)[70:], rel=0.15)


@needs_shared
@pytest.mark.parametrize(
    ("name", "length", "horizon"), [("australia", 6, 6), ("australia", 12, 6), ("tsa-hourly", 336, 48)]
)
def test_short_real_histories_beat_the_naive_forecast(name, length, horizon):
    history, ours, naive = History(pl.read_parquet(SHARED / f"data/flow/{name}.parquet")), 0, 0
    for hub in (hub for hub in map(history.series, history.hubs) if len(hub.known()) > 300):
        for end in np.linspace(len(hub) / 3, len(hub) - horizon, 7).astype(int):
            past, actual = hub.head(end).tail(length), hub.values[end : end + horizon]
            ours += np.abs(forecast(past, horizon).distribution.passengers - actual).sum() / actual.sum()
            naive += (
                np.abs(forecast(past, horizon, method="seasonal-naive").distribution.passengers - actual).sum()
                / actual.sum()
            )
    assert ours < 0.95 * naive
