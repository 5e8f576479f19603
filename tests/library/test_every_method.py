"""What every method of every task must do. A new method's file is enough to bring it here."""

from datetime import datetime, time

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.library.tasks import TASKS
from wayvane.training import gate

every_method = pytest.mark.parametrize(
    ("task", "method"), [pytest.param(task, name, id=f"{task.name} {name}") for task in TASKS for name in task.methods]
)
every_task = pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)


@every_method
def test_a_saved_model_answers_the_same(task, method, tmp_path):
    for _ in range(2):
        task.trained.model.save(folder := str(tmp_path / "new" / "folder"))
    expected = task.predict(task.trained.model, task.history, method)
    assert len(expected)
    assert_frame_equal(task.predict(task.library.Model.load(folder), task.history, method), expected, check_exact=True)


@every_method
def test_one_question_gets_the_answer_that_it_gets_among_many(task, method):
    alone, which = task.predict_one(task.trained.model, task.history, method)
    assert_frame_equal(alone, task.predict(task.trained.model, task.history, method).filter(which), rel_tol=1e-4)


@every_method
def test_nothing_after_the_moment_matters(task, method):
    then, model = task.library.History(task.known(task.rows)), task.trained.model
    assert_frame_equal(task.predict(model, then, method), task.predict(model, task.history, method), check_exact=True)


@every_method
def test_an_answer_by_a_method_that_has_not_beaten_the_baseline_says_so(task, method):
    model = task.trained.model
    choice = next(iter(model.frequencies.values())).choice if task.name == "flow" else model.choice
    table = task.predict(model, task.history, method).filter(method=method)
    says_so = table["warnings"].str.contains("is untested").fill_null(False)
    assert (says_so == (method not in (choice.baseline, *choice.proven))).all()
    assert choice.method in (choice.baseline, *choice.proven)


@every_task
def test_the_same_seed_gives_the_same_model_whatever_the_order_of_rows(task, tmp_path):
    task.trained.model.save(tmp_path / "one")
    task.train(task.rows.sample(fraction=1, shuffle=True, seed=0)).model.save(tmp_path / "other")
    one, other = ({file.name: file.read_bytes() for file in folder.iterdir()} for folder in tmp_path.iterdir())
    assert one == other
    assert not any(b"site-packages" in content or b'.py"' in content for content in one.values())


@every_task
def test_an_identical_model_ties_at_the_gate(task, tmp_path):
    task.trained.model.save(tmp_path)
    since = datetime.combine(task.moment, time())
    ours, theirs = (
        task.library.score(model, task.history, since)
        for model in (task.trained.model, task.library.Model.load(tmp_path))
    )
    both = ours.join(theirs, on="case")
    assert len(both) == len(ours) > 0
    assert both.select((pl.col("error") == pl.col("error_right")).all()).item()
    assert gate.judge(ours, 1, gate.Incumbent(theirs, None, 1)).passed
