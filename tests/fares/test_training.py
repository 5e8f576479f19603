import json
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from tests.helpers import TODAY
from wayvane_models import advice
from wayvane_models.fares import training
from wayvane_models.fares.data.cases import sample_cases
from wayvane_models.fares.data.history import FareHistory
from wayvane_models.fares.data.keys import day_number, day_of, key_of
from wayvane_models.fares.methods.dc_airfare import slices_of
from wayvane_models.fares.simulator import SERVICES, simulate_fares
from wayvane_models.training import Options


def test_training_prints_each_method_beside_the_baseline_and_writes_a_manifest(trained):
    (path,) = trained.home.registry.root.glob("fares/*/manifest.json")
    manifest = json.loads(path.read_text())
    for method in ("unchanged", "ladder", "dc-airfare", "stacking", "buy at once"):
        assert method in trained.output
    assert manifest["error_vs_baseline"] < 0.95
    assert manifest["data"]["fares"]["last"] == str(TODAY)
    assert {"numpy", "torch"} <= manifest["libraries"].keys()
    assert "fares.model.json" in manifest["checksums"]


def test_the_bands_hold_about_four_in_five_of_the_prices_that_came_later(models):
    history = FareHistory(simulate_fares(TODAY + timedelta(20), days=90))
    cases = sample_cases(history.quotes, day_number(TODAY), history.days[-1], 20_000)
    low, middle, high = models.forecasts.forecast(cases).T
    actual = cases.outcomes()
    assert 0.74 < ((low <= actual) & (actual <= high)).mean() < 0.88
    assert (np.abs(middle - actual) / cases.scale).sum() < 0.95 * (np.abs(cases.prices - actual) / cases.scale).sum()


def test_on_a_random_walk_the_price_is_left_unchanged_and_the_advice_is_to_buy():
    grid = simulate_fares(TODAY, days=50, services=SERVICES[2:6], furthest=30).sort("query_date")
    steps = pl.Series(np.random.default_rng(1).normal(0, 0.05, len(grid)))
    walk = pl.col("step").cum_sum().over("flight_number", "departure_date").exp() * 500
    history = FareHistory(grid.with_columns(step=steps).with_columns(price=walk, sold_out=False))
    trained = training.train(history)
    assert trained.method == "unchanged"
    assert "no method clearly beat" in trained.notes[0]
    assert advice.train(history).method == "buy-now"


def test_the_backtest_fits_on_nothing_that_it_tests():
    split = training.Trainer(FareHistory(simulate_fares(TODAY)), Options())
    assert (day_of(split.past.keys) + split.past.ahead).max() <= day_of(split.tested.keys).min()


def test_training_sees_the_same_quotes_in_whatever_parts_they_are_read():
    quotes = simulate_fares(TODAY, days=10).sort("flight_number", descending=True)
    whole, cut = FareHistory(quotes).quotes, FareHistory(quotes.iter_slices(700)).quotes
    assert whole.labels == cut.labels
    np.testing.assert_array_equal(whole.keys, cut.keys)
    np.testing.assert_array_equal(whole.price, cut.price)


def test_stage_one_fills_the_28_unknown_cells_with_a_moving_average():
    history = FareHistory(simulate_fares(TODAY + timedelta(9)))
    today = day_number(TODAY)
    last_week, next_week = slices_of(history.quotes, np.array([key_of(0, today, today)]))[0]
    assert last_week.shape == next_week.shape == (40, 7)
    for column in range(7):
        for row in range(39 - column, 40):
            assert next_week[row, column] == pytest.approx(next_week[row - 3 : row, column].mean(), abs=1e-6)


def test_the_backtest_command_shows_the_papers_comparisons_and_the_advice(wayvane):
    wayvane.store("fares", simulate_fares(TODAY, days=50, services=SERVICES[:4], furthest=30))
    output = wayvane.call("backtest", "fares")
    for words in ("MAE", "MAPE", "day 6", "Bayesian ridge", "elastic net", "linear regression", "gradient boosting"):
        assert words in output
    for words in ("without external features", "stacking", "best fixed day", "share of best saving", "happened"):
        assert words in output


def test_a_simulation_that_runs_on_agrees_with_the_earlier_one():
    earlier, later = simulate_fares(TODAY, days=10), simulate_fares(TODAY + timedelta(5), days=15)
    assert later.filter(pl.col("query_date") <= TODAY).sort(pl.all()).equals(earlier.sort(pl.all()))
    assert earlier["sold_out"].any()
