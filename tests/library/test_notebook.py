"""The library as an analyst calls it."""

import shutil
import subprocess
import sys
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wayvane_models
from tests.cards.cities import NAMES, matrix, months
from tests.flow.hubs import daily, hourly, rows, with_spring_festival
from tests.helpers import quotes
from tests.library.tasks import TASKS
from wayvane_models import advice, cards, fares, flow
from wayvane_models.core.features import Features
from wayvane_models.core.selection import as_losses, choose
from wayvane_models.errors import InputError
from wayvane_models.training import Options

every_task = pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)


@every_task
def test_pandas_with_dates_as_text_gives_the_same_table_in_pandas(task):
    as_text = task.rows.with_columns(pl.selectors.temporal().cast(pl.String)).to_pandas()
    table = task.predict(task.trained.model, task.library.History(as_text), None)
    expected = task.predict(task.trained.model, task.history, None)
    if task.name == "delay":  # its table is of the kind of the flights asked about
        table = table.to_pandas()
    pd.testing.assert_frame_equal(table, expected.to_pandas())
    assert task.library.plot(table).axes


@every_task
def test_an_unknown_method_setting_or_column_is_named(task, tmp_path):
    for mistake, cause in {
        lambda: task.predict(task.trained.model, task.history, "krigging"): "no method called 'krigging'",
        lambda: task.library.train(task.history, Options("krigging")): "no method called 'krigging'",
        lambda: task.library.train(task.history, Options(settings={"depth": 3})): "no setting called 'depth'",
        lambda: task.library.History(task.rows.rename(str.upper)): "no column called",
        lambda: task.library.Model.load(tmp_path): "holds no saved",
    }.items():
        with pytest.raises(InputError, match=cause):
            mistake()


@every_task
def test_cross_validation_gives_each_folds_predictions_beside_the_baselines(task):
    cutoffs = [str(task.moment - timedelta(days)) for days in ((0, 1) if task.name == "delay" else (0, 31))]
    options = Options(settings=task.settings)
    found = task.library.backtest(task.history, options, horizon=3, cutoffs=cutoffs)
    assert found.predictions["cutoff"].n_unique() == 2
    assert found.predictions["actual"].is_not_null().all()
    assert found.scores["method"].to_list() == ["default", task.library.METHODS[0]]
    assert found.scores["predictions"].n_unique() == 1
    assert found.scores["vs_baseline"][0] <= found.scores["vs_baseline"][1] == pytest.approx(1)


def test_a_folds_forecast_is_that_of_a_model_which_saw_nothing_later():
    counts, options = rows(daily(120)), Options(settings={"chronos": "off"})
    found = flow.backtest(flow.History(counts), options, horizon=5, cutoffs=["2022-04-10"]).predictions
    then = flow.History(counts.filter(pl.col("timestamp") <= date(2022, 4, 10)))
    expected = flow.forecast(flow.train(then, options).model, then, 5)
    assert_frame_equal(found.filter(method="default")["timestamp", "passengers"], expected["timestamp", "passengers"])


def test_a_price_of_zero_is_no_quote_and_each_flight_keeps_its_own_price():
    history = fares.History(quotes(*({"flight_number": str(n), "price": p} for n, p in enumerate((0, 200, 300), 1))))
    forecasts = fares.forecast(fares.Model(), history, "2026-11-06", 1)
    assert forecasts["flight", "p50"].rows() == [("2", 200), ("3", 300)]
    assert advice.advise(advice.Model(), history, "2026-11-06")["flight", "price"].rows() == [("2", 200), ("3", 300)]


def test_timestamps_keep_their_zone_so_holidays_stay_on_their_days():
    counts = with_spring_festival(1116)
    zoned = counts.to_pandas().set_index("timestamp").tz_localize("Asia/Shanghai")
    table, expected = (flow.forecast(flow.Model(), flow.History(each), 14) for each in (zoned, counts))
    assert table["passengers"].to_list() == expected["passengers"].to_list()
    assert table["timestamp"][0] == pd.Timestamp("2025-01-23", tz="Asia/Shanghai")


def test_the_hour_that_summer_time_repeats_is_added_up_and_any_other_repeat_is_refused():
    counts = rows(hourly(400), "1h", datetime(2022, 10, 20))
    zoned = counts.with_columns(pl.col("timestamp").dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Oslo"))
    assert np.nansum(flow.History(zoned).series("Hub").values) == pytest.approx(counts["passengers"].sum())
    with pytest.raises(InputError, match="two counts at 2022-10-20"):
        flow.History(pl.concat([counts, counts.head(1)]))


def test_totals_may_be_a_series_with_gaps():
    issued = pd.Series(matrix(3).sum(axis=1), NAMES).mask(lambda totals: totals.index == "E")
    table = cards.estimate(cards.Model(), cards.History(months(3).to_pandas()), issued=issued)
    assert table.groupby("issuer")["transactions"].sum()[:4].to_list() == pytest.approx(issued[:4].to_list())


def test_features_are_picked_by_name():
    features = Features.of({"a": [1], "b": [2], "c": [3]})
    assert features.table(("c", "a")).tolist() == [[3, 1]]
    with pytest.raises(LookupError, match="does not have: d"):
        features.table(("d",))


@pytest.mark.parametrize(
    ("errors", "untested", "served", "is_proven"),
    [
        ([8, 9, 8, 9, 8, 9], None, "rival", True),
        ([2, 17, 2, 17, 2, 17], None, "naive", False),
        ([2, 17, 2, 17, 2, 17], "rival", "rival", False),
        ([11, 11, 11, 11, 11, 11], "rival", "naive", False),
        ([9.95] * 6, None, "naive", False),
        ([1, 1, 1], None, "naive", False),
    ],
)
def test_a_method_is_served_if_it_clearly_wins_or_else_as_untested(errors, untested, served, is_proven):
    both = [(name, day, float(e)) for day, error in enumerate(errors) for name, e in (("rival", error), ("naive", 10))]
    frame = pl.DataFrame(both, ["method", "moment", "error"], orient="row").with_columns(forecasts=1)
    choice = choose(as_losses(frame, ["moment"], ["moment"]), "naive", untested)
    assert (choice.method, choice.warnings("rival") == []) == (served, is_proven)


NEW_METHOD = """
from dataclasses import dataclass
import numpy as np
from wayvane_models.flow.method import Method

@dataclass(frozen=True)
class Mean(Method):
    name, needs_training = "mean", True
    mean: float

    @classmethod
    def fit(cls, hubs, options):
        return cls(hubs[0].known().mean())

    def forecast(self, hub):
        return np.full(hub.horizon, self.mean)
"""
USE_OF_IT = """
import polars as pl
from wayvane_models import flow
from wayvane_models.training import Options
history = flow.History(pl.read_parquet("counts.parquet"))
trained = flow.train(history, Options("mean", settings={"chronos": "off"}))
trained.model.save("saved")
print(flow.forecast(flow.Model.load("saved"), history, 1, method="mean")["passengers"].item(), trained.report[0])
"""


def test_a_new_method_is_one_file(tmp_path):
    library = shutil.copytree(Path(wayvane_models.__file__).parent, tmp_path / "wayvane_models")
    (library / "flow/methods/mean.py").write_text(NEW_METHOD)
    rows(np.resize([90, 110], 40)).write_parquet(tmp_path / "counts.parquet")
    output = subprocess.check_output([sys.executable, "-c", USE_OF_IT], cwd=tmp_path, text=True)
    assert output.startswith("100.0 Daily hubs")
    assert "│ mean" in output
