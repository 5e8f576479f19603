from dataclasses import replace
from datetime import date, datetime, timedelta

import polars as pl
import pytest

from tests.delay.airline import FLIGHTS, WEEK
from tests.operations.scenes import with_versions
from wayvane.tasks import task_named
from wayvane.training import pipeline
from wayvane.training.gate import Incumbent, judge
from wayvane_models import delay
from wayvane_models.training import ERRORS, Options


def errors(error, forecasts=1000, case=1):
    return pl.DataFrame([(case, datetime(2026, 1, 1), error, 1.0, forecasts)], ERRORS, orient="row")


@pytest.mark.parametrize(
    ("new", "live", "passes"),
    [
        (errors(1.0), None, True),
        (errors(1.02), None, False),
        (errors(float("nan")), None, False),
        (errors(0.82), Incumbent(errors(0.8), 0.8, 1000), True),
        (errors(0.9), Incumbent(errors(0.8), 0.8, 1000), False),
        (errors(0.9, forecasts=5), Incumbent(errors(0.8, forecasts=5), 0.8, 1000), True),
        (errors(0.9), Incumbent(errors(0.8, case=2), 0.8, 1000), True),
        (errors(0.9), Incumbent(errors(0.8, case=2), 0.5, 13_000), False),
        (errors(0.5), Incumbent(errors(0.8, case=2), 0.5, 13_000), True),
        (errors(0.9).clear(), Incumbent(errors(0.8), 0.5, 13_000), False),
    ],
)
def test_the_gate_wants_no_worse_than_the_baseline_and_not_clearly_worse_than_the_live_version(new, live, passes):
    assert judge(new, 1000, live).passed is passes


def travellers(*by_day):
    """Fifty a day, who each paid so much above the lowest price, where buying at once paid 1."""
    rows = [
        (50 * day + n, datetime(2026, 1, 1 + day), paid, 1.0, 1) for day, paid in enumerate(by_day) for n in range(50)
    ]
    return pl.DataFrame(rows, ERRORS, orient="row")


@pytest.mark.parametrize(
    ("new", "passes"),
    [
        (travellers(0.72, 0.72, 0.72), True),
        (travellers(0.9, 0.9, 0.9), False),
        (travellers(0.69, 0.69, 2), True),
        (travellers(0.9), True),
    ],
    ids=["slightly worse", "clearly worse", "one bad day", "too few"],
)
def test_the_gate_keeps_out_advice_that_is_clearly_worse_from_day_to_day(new, passes):
    live = Incumbent(errors(0.8), 0.8, 1000, advice_errors=travellers(0.7, 0.7, 0.7))
    assert judge(errors(0.8), 1000, live, new).passed is passes


def test_a_delay_model_ties_with_itself_and_a_worse_one_fails_wherever_the_two_records_begin():
    model, history = delay.train(delay.History(WEEK), Options()).model, delay.History(FLIGHTS)
    backtest, record = (delay.score(model, history, datetime(2024, 5, day)) for day in (12, 30))
    verdict = judge(backtest, 1, Incumbent(record, None, 1))
    words = verdict.reason.removesuffix(".").split()
    assert (verdict.passed, words[-1]) == (True, words[-6])
    assert not judge(backtest, 1, Incumbent(record.with_columns(pl.col("error") / 1.25), None, 1)).passed


def test_a_flight_that_is_cancelled_in_advance_is_not_trained_on():
    called_off = WEEK.head(1).with_columns(flight_date=date(2024, 9, 1), cancelled=True, dep_delay=None, arr_delay=None)
    trained = delay.train(delay.History(pl.concat([WEEK.head(480), called_off], how="vertical_relaxed")), Options())
    assert trained.through < datetime(2024, 5, 4) + timedelta(2)


def test_a_live_version_that_cannot_be_scored_is_replaced(wayvane):
    with_versions(wayvane, 1)
    broken = replace(task_named("fares"), score=lambda *_: 1 / 0)
    manifest = pipeline.train(wayvane.home, broken, pipeline.Request())
    assert (manifest.version, "could not be scored" in manifest.notes[-1]) == (
        wayvane.home.registry.live("fares"),
        True,
    )
