from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.flow.hubs import WEEK, daily, forecast, hourly, monthly, noise, predicted, rows, series, with_spring_festival
from wayvane_models.flow.features.seasons import SeasonRows
from wayvane_models.flow.methods.gm11 import Grey

COUNTS = st.lists(st.one_of(st.just(0), st.integers(0, 10**6), st.floats(0, 1e15)), min_size=4, max_size=60)
STEPS = st.sampled_from(["1h", "1d", "1w", "1mo"])


@pytest.mark.parametrize("method", [None, "seasonal-naive", "gm11", "grey-bp", "theta"])
@given(COUNTS, STEPS)
def test_any_counts_get_finite_nested_intervals_that_are_never_negative(method, counts, step):
    found = forecast(series(rows(counts, step, calendars="HK CN")), 30, method=method).distribution
    (low, high), (lower, higher) = found.interval(50), found.interval(99.9)
    bounds = np.array([np.zeros(30), lower, low, found.passengers, high, higher])
    assert np.isfinite(bounds).all()
    assert (np.diff(bounds, axis=0) >= 0).all()


@pytest.mark.parametrize("method", ["gaussian-process", "seasonal-naive", "ets", "theta", "mstl", "arima"])
def test_seasonal_methods_learn_the_week(method):
    assert predicted(daily(140), 7, method=method) == pytest.approx(1000 * WEEK, rel=0.1)


def test_the_baseline_repeats_the_longest_cycle_that_it_has_seen():
    assert predicted([4, 5, 6, 7], 2, "1mo", method="seasonal-naive").tolist() == [7, 7]
    assert predicted(np.arange(48), 24, "1h", method="seasonal-naive").tolist() == list(range(24, 48))


def test_a_forecast_does_not_depend_on_its_unit_or_horizon():
    counts = hourly(900)
    assert predicted(counts / 1e6, 30, "1h") * 1e6 == pytest.approx(predicted(counts, 100, "1h")[:30], abs=1e-4)


def test_nights_of_zeros_are_forecast_as_empty():
    found = predicted(hourly(4 * 168), 24, "1h")
    assert found[:5].max() < 0.02 * found.max()


def test_a_moving_feast_is_expected_on_this_years_dates():
    frame = with_spring_festival(1116)  # to 22 January 2025; the festival was on 10 February in 2024
    found = forecast(series(frame), 28)
    lift = dict(
        zip(found.times.tolist(), found.distribution.passengers / np.resize(np.roll(WEEK, -3), 28), strict=True)
    )
    assert lift[datetime(2025, 1, 30)] > 1500
    assert lift[datetime(2025, 2, 11)] == pytest.approx(1000, rel=0.15)


def test_a_one_day_closure_does_not_move_the_forecast():
    counts = daily(140)
    closed = np.where(np.isin(np.arange(140), [126, 139]), 0, counts)
    assert predicted(closed, 14) == pytest.approx(predicted(counts, 14), rel=0.03)


@pytest.mark.parametrize(
    ("counts", "step", "lost"), [(daily(900), "1d", slice(450, 650)), (monthly(96), "1mo", slice(60, 80))]
)
def test_a_past_collapse_is_set_aside(counts, step, lost):
    collapsed = counts.copy()
    collapsed[lost] *= 0.05
    assert predicted(collapsed, 12, step) == pytest.approx(predicted(counts, 12, step), rel=0.04)


def test_a_present_collapse_is_followed_and_so_is_a_reopening():
    counts = daily(420)
    assert predicted(counts * np.where(np.arange(420) < 399, 1, 0.1), 7) == pytest.approx(100 * WEEK, rel=0.15)
    assert predicted(counts * (np.arange(420) >= 406), 7) == pytest.approx(1000 * WEEK, rel=0.15)


def test_a_closed_hub_stays_closed_and_the_answer_says_so():
    found = forecast(series(rows(daily(210) * (np.arange(210) < 200))))
    assert found.distribution.interval(95)[1].max() < 1
    assert "closed" in found.warnings[0]


def test_a_week_of_which_only_a_closed_day_is_known_does_not_close_the_hub():
    counts = np.append(daily(140), [np.nan] * 6 + [0])
    assert predicted(counts, 7) == pytest.approx(1000 * WEEK, rel=0.1)


def test_a_resorts_quiet_season_is_not_taken_for_a_collapse():
    counts = monthly(81, swing=1.5)
    assert predicted(counts[:69], 12, "1mo") == pytest.approx(counts[69:], rel=0.2)


def test_the_chance_of_exceeding_a_bound_is_its_tail():
    found = forecast(series(rows(daily(100))), 3).distribution
    for level in (50, 80, 99):
        low, high = found.interval(level)
        assert found.chance_above(high[0])[0] == pytest.approx(0.5 - level / 200, abs=1e-4)
        assert found.chance_above(low[2])[2] == pytest.approx(0.5 + level / 200, abs=1e-4)


def test_gm11_follows_its_equations():
    values = np.array([71.1, 72.4, 72.4, 72.1, 71.4, 72.0, 71.6])
    sums, grey = values.cumsum(), Grey.fit(series(rows(values, "1mo")))
    slope, b = np.polyfit((sums[1:] + sums[:-1]) / 2, values[1:], 1)
    solution = (values[0] + b / slope) * np.exp(slope * np.arange(9)) - b / slope
    assert (grey.a, grey.b) == pytest.approx((-slope, b))
    assert grey.curve(2) == pytest.approx(np.diff(solution, prepend=0))
    assert grey.smoothness_ratios() == pytest.approx(values[3:] / sums[2:-1])
    assert grey.is_smooth()


def test_grey_bp_fits_closer_than_gm11_and_a_rough_series_is_flagged():
    rough = series(rows([10, 12, 14, 40, 80, 95, 100, 102, 103, 103] * noise(10), "1mo"))
    grey, corrected = (forecast(rough, 3, method=method) for method in ("gm11", "grey-bp"))
    assert corrected.diagnostics["in_sample_error"] < grey.diagnostics["in_sample_error"] / 2
    assert any("smoothness" in warning for warning in grey.warnings)


@pytest.mark.parametrize(("counts", "step"), [(daily(900), "1d"), (hourly(1500), "1h"), (monthly(90), "1mo")])
def test_xgboosts_features_see_nothing_from_their_origin_on(counts, step):
    whole, origin = series(rows(counts, step, calendars="HK CN")), len(counts) - 30
    origins, targets = np.full(400, origin), origin + np.arange(400)
    one, other = (SeasonRows(known, origins, targets).features().matrix for known in (whole, whole.head(origin)))
    assert np.array_equal(one, other, equal_nan=True)
