"""Training a chunk of days at a time, from the store or straight from files."""

import zipfile
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.delay.airline import FLIGHTS, WEATHER, WEEK, as_bts, filed
from tests.helpers import SHARED, needs_shared
from wayvane.errors import Problem
from wayvane_models.delay import Archive, History, score, train
from wayvane_models.delay.data import samples
from wayvane_models.delay.data.cases import Stage
from wayvane_models.delay.data.counts import FOLDS, hash_uniform
from wayvane_models.delay.training import HALVED, Trainer
from wayvane_models.training import Options


@pytest.mark.parametrize("size", [250, 1300])
def test_wherever_chunks_are_cut_training_sees_the_same(history, tmp_path, size):
    archive = Archive(*filed(tmp_path, FLIGHTS, WEATHER), chunk_flights=size)
    assert len(archive.chunks) == -(-len(FLIGHTS) // size)
    whole, cut = (Trainer(past, Options(seed=5)).data for past in (history, archive))
    for stage in Stage:
        np.testing.assert_array_equal(cut.samples[stage].features.matrix, whole.samples[stage].features.matrix)
    np.testing.assert_array_equal(cut.outcomes, whole.outcomes)
    encoding = [each.targets.encoding(range(FOLDS)).excess for each in (cut, whole)]
    np.testing.assert_allclose(*encoding, atol=1e-4)


def test_an_archive_scores_a_model_as_a_history_does(trained, history, tmp_path):
    archive, since = Archive(*filed(tmp_path, FLIGHTS, WEATHER), chunk_flights=500), FLIGHTS["due"][-1500]
    assert_frame_equal(score(trained.model, archive, since), score(trained.model, history, since))


def test_hashed_draws_are_even_and_unrelated(history):
    drawn = np.array([hash_uniform(history.flights, seed, stage) for seed in (0, 1) for stage in Stage])
    assert np.abs(np.histogram(drawn, 10, (0, 1))[0] / drawn.size - 0.1).max() < 0.01
    assert np.abs(np.corrcoef(drawn) - np.eye(len(drawn))).max() < 0.06


def test_a_thin_sample_is_named_and_what_it_costs_is_measured(monkeypatch):
    for stage in Stage:
        monkeypatch.setitem(samples.SIZES, stage, 1500)
    trained = train(History(FLIGHTS), Options())
    assert f"drawn from {len(FLIGHTS):,} flights" in trained.notes[0]
    assert "half the sample" in trained.notes[0]
    assert HALVED in {row["method"] for row in trained.report[0].rows}
    assert set(trained.model.methods) == {"prior", "xgboost"}
    sizes = [len(Trainer(History(FLIGHTS), Options(settings={"sample": n})).data.samples[Stage.DAY]) for n in "12"]
    assert sizes == pytest.approx([1500, 3000], rel=0.1)


def test_training_from_files_stores_nothing_and_equals_training_from_the_store(wayvane):
    (folder := wayvane.folder / "bts").mkdir()
    as_bts(WEEK.head(500)).write_csv(folder / "first.csv")
    with zipfile.ZipFile(folder / "second.zip", "w") as packed:  # the two overlap
        packed.writestr("second.csv", as_bts(WEEK.tail(600)).write_csv(separator=";"))
    assert "from 2 file(s)" in wayvane.call("train", "delay", "--data", *folder.iterdir())
    assert wayvane.home.observations.span("flights") is None
    from_files = wayvane.home.registry.manifest("delay", wayvane.home.registry.live("delay"))
    assert from_files.data["flights"].rows == len(WEEK)

    wayvane.store("flights", WEEK)
    from_store = wayvane.train("delay")
    assert (from_store.data, from_store.checksums) == (from_files.data, from_files.checksums)


def test_a_bad_row_in_a_file_is_named_and_can_be_left_out(wayvane):
    broken = pl.when(pl.int_range(pl.len()) == 3).then(pl.lit("noon-ish")).otherwise("CRSDepTime")
    as_bts(WEEK.head(200)).with_columns(CRSDepTime=broken).write_csv(wayvane.folder / "may.csv")
    assert "may.csv, row 5" in wayvane.run("backtest", "delay", "--data", "may.csv", check=False).stderr
    assert "less 1 bad row" in wayvane.run("train", "delay", "--data", "may.csv", "--skip-bad-rows").stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train fares --data x.csv", "the delay task alone"),
        ("train delay x.csv", "go with --data"),
        ("train delay --data x.csv", "no file or folder x.csv"),
        ("train delay --data x.csv --engine spark", "needs --master"),
        ("train delay --data x.csv --master yarn", "go with --engine spark"),
        ("predict flow x.csv -o y.csv --engine spark --master yarn", "for delay alone"),
    ],
)
def test_options_that_do_not_fit_together_are_refused(wayvane, words, cause):
    with pytest.raises(Problem, match=cause):
        wayvane.call(*words.split())


def test_a_chunk_may_hold_nothing_but_a_schedule(tmp_path):
    later = WEEK.with_columns(
        pl.col("flight_date") + timedelta(60), dep_delay=None, arr_delay=None, cancelled=None, diverted=None
    )
    archive = Archive(*filed(tmp_path, pl.concat([WEEK, later], how="vertical_relaxed")), chunk_flights=len(WEEK))
    assert_frame_equal(train(archive, Options()).errors, train(History(WEEK), Options()).errors)


@needs_shared
def test_real_bts_files_are_read_without_options(wayvane):
    file = SHARED / "samples/flights/bts_prezip_2020_head.csv"
    assert "came from 1 file" in wayvane.call("train", "delay", "--data", file)
