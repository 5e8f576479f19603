"""On a real Spark, whose two executors are processes of their own on loopback."""

import operator
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from xgboost import collective
from xgboost.callback import TrainingCallback

from tests.delay.airline import FLIGHTS, KEY, WEATHER, WEEK, as_bts, filed
from tests.helpers import until
from wayvane.registry.registry import new_version
from wayvane_models.delay import Archive, History, train
from wayvane_models.delay.data.cases import Stage
from wayvane_models.delay.data.counts import FOLDS
from wayvane_models.delay.methods import random_forest, xgboost
from wayvane_models.delay.training import Trainer
from wayvane_models.engine import EngineError
from wayvane_models.spark import Spark
from wayvane_models.training import Options

MASTER = "local-cluster[2,1,1024]"

pytestmark = [
    pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java"),
    pytest.mark.filterwarnings("ignore::ResourceWarning"),  # PySpark leaves its sockets to the garbage collector
]


@pytest.fixture(scope="module", autouse=True)
def short_lived_java():
    """No virtual machine here lives long enough to gain from the optimising compiler."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        yield


@pytest.fixture(scope="module")
def spark():
    with Spark.connect(MASTER) as engine:
        until(lambda: engine.slots == 2)
        yield engine


def executor_of(spark):
    """The process of the oldest of this session's own."""
    pattern = f"CoarseGrainedExecutorBackend.*{spark.context.applicationId}"
    return int(subprocess.check_output(["pgrep", "-o", "-f", pattern]))


def test_features_and_tuning_are_the_same_as_on_one_machine(spark, history, tmp_path):
    options = Options(seed=7, settings={"population": "3", "iterations": "1"})
    here, there = Trainer(history, options), Trainer(Archive(*filed(tmp_path, FLIGHTS, WEATHER), spark), options)
    ours, theirs = here.data.samples, there.data.samples
    for stage in Stage:
        np.testing.assert_array_equal(theirs[stage].features.matrix, ours[stage].features.matrix)
    fits = [each.fit_for(range(FOLDS)) for each in (here, there)]
    trees = [xgboost.tuned("trees", Stage.DAY, fit.samples[Stage.DAY], fit) for fit in fits]
    few = {Stage.DEPARTED: ours[Stage.DEPARTED][:600]}
    forests = [random_forest.tuned(replace(fit, samples=few)) for fit in fits]
    assert (trees[0], forests[0]) == (trees[1], forests[1])


class Work:
    """Leaves a folder whenever it is unpickled, and becomes `abs`."""

    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return operator.getitem, ([abs, Trace(self.folder)], 0)


class Trace(Work):
    def __reduce__(self):
        return tempfile.mkdtemp, ("", "", self.folder)


def test_repeated_work_reaches_each_executor_once(spark, tmp_path):
    with spark.repeating(Work(tmp_path)) as results:
        assert [results([-1, -2, -3, -4]) for _ in range(4)] == [[1, 2, 3, 4]] * 4
    assert 1 <= len(list(tmp_path.iterdir())) <= 2


def test_a_run_survives_the_loss_of_an_executor_and_has_the_same_skill(spark, tmp_path):
    board = FLIGHTS.with_columns(sched_arr=None, arr_delay=None)  # departures alone need half the fits
    killer = threading.Timer(0.5, os.kill, [executor_of(spark), signal.SIGKILL])

    def progress(step, share):
        if step == "Backtesting" and share == 0:
            killer.start()

    there = train(Archive(*filed(tmp_path, board, WEATHER), spark), Options(progress=progress))
    here = train(History(board, WEATHER))
    skills = [1 - each.errors["error"].sum() / each.errors["baseline"].sum() for each in (there, here)]
    assert killer.finished.is_set()
    assert there.method == "xgboost"
    assert skills[0] == pytest.approx(skills[1], abs=0.005)


def test_trees_are_fitted_again_when_an_executor_dies_among_them(spark, tmp_path):
    until(lambda: spark.slots == 2)
    executor, killed = executor_of(spark), tmp_path / "killed"

    class Kill(TrainingCallback):
        def after_iteration(self, model, epoch, evals_log):
            if epoch == 20 and collective.get_rank() == 0 and not killed.exists():
                killed.touch()
                os.kill(executor, signal.SIGKILL)
                time.sleep(5)
            return False

    features = np.random.default_rng(0).normal(size=(4000, 10)).astype(np.float32)
    label = features[:, 0].copy()
    features[::3, 0], label[::3] = np.nan, 5
    trees = spark.boost({"max_depth": 3, "learning_rate": 0.1, "callbacks": [Kill()]}, 100, features, label)
    assert killed.exists()
    assert np.abs(trees.predict(features) - label).mean() < 0.05


def test_the_commands_train_and_predict_on_spark(wayvane, model):
    as_bts(WEEK.head(200)).write_csv(wayvane.folder / "may.csv")
    wayvane.run("train", "delay", "--data", "may.csv", "--engine", "spark", "--master", "local[1]")
    assert wayvane.home.registry.manifest("delay", wayvane.home.registry.live("delay")).engine == "spark"

    wayvane.store("flights", FLIGHTS)
    manifest = wayvane.home.registry.live_manifest("delay").model_copy(update={"version": new_version()})
    wayvane.home.registry.publish(model, manifest, time.time())
    FLIGHTS.gather_every(9).select(*KEY, lead_minutes=90).write_csv(wayvane.folder / "asked.csv")
    wayvane.run("predict", "delay", "asked.csv", "-o", "there.csv", "--engine", "spark", "--master", "local[1]")
    wayvane.call("predict", "delay", wayvane.folder / "asked.csv", "-o", wayvane.folder / "here.csv")
    here, there = (pl.read_csv(wayvane.folder / name) for name in ("here.csv", "there.csv"))
    assert set(here["method"]) == {"xgboost"}
    assert_frame_equal(there, here, abs_tol=2e-5)


def test_without_java_or_the_extra_the_message_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(EngineError, match="Java 17"), Spark.connect(MASTER):
        pass
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(EngineError, match=r"pip install '.\[spark\]'"), Spark.connect(MASTER):
        pass
