from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

from tests.cards.cities import MONTHS, NAMES, estimate, matrix, months, rows, totals, totals_rows
from wayvane_models.cards import METHODS, History, Model, Query, compare, score, train
from wayvane_models.cards.arrays import cross_city
from wayvane_models.cards.data.periods import Periods
from wayvane_models.errors import InputError, TrainingError
from wayvane_models.training import Options

TARGET = MONTHS.start(42)


@pytest.fixture(scope="module")
def history():
    return History(months(40).sample(fraction=1, shuffle=True, seed=0))


@pytest.fixture(scope="module")
def trained(history):
    return train(history, Options())


def error(found, month=42):
    return np.abs(cross_city(found.transactions - matrix(month))).sum()


@pytest.mark.parametrize(
    ("dates", "day", "start"),
    [
        (["2024-01-01", "2024-01-08", "2024-01-29"], "2024-02-07", "2024-02-05"),
        (["2024-01-31", "2024-02-29"], "2024-04-30", "2024-04-01"),
        (["2023-02-01", "2023-03-01"], "2023-04-09", "2023-04-01"),
        (["2023-03-31", "2023-06-30"], "2023-11-15", "2023-10-01"),
        (["2020-01-01", "2022-01-01"], "2023-07-01", "2023-01-01"),
    ],
)
def test_a_day_names_the_week_month_quarter_or_year_that_holds_it(dates, day, start):
    periods = Periods.of([date.fromisoformat(each) for each in dates])
    assert str(periods.start(periods.number(date.fromisoformat(day)))) == start


@pytest.mark.parametrize("sides", [("issued", "spent"), ("issued",), ("spent",), ()])
def test_kriging_beats_ipf_with_any_sets_of_totals(history, trained, sides):
    query = Query(TARGET, **{side: totals(matrix(42))[side] for side in sides})
    ours, baseline = (estimate(history, query, trained.model, method) for method in (None, "ipf"))
    assert (ours.method, ours.age, ours.converged) == ("kriging", 3, True)
    assert error(ours) < 0.4 * error(baseline)


def test_with_one_matrix_kriging_is_ipf():
    query = Query(TARGET, **totals(matrix(42)))
    ours, baseline = (estimate(History(months(1)), query, method=method) for method in ("kriging", "ipf"))
    assert ours.transactions == pytest.approx(baseline.transactions, rel=1e-5)


def test_totals_unlike_any_seen_do_not_distort_the_shares(history, trained):
    usual, huge = (estimate(history, Query(TARGET, **totals(matrix(42) * unit)), trained.model) for unit in (1, 1e6))
    assert huge.shares == pytest.approx(usual.shares, rel=1)


def test_stored_totals_are_used_unless_the_query_replaces_them():
    history = History(months(3), totals_rows(4))
    stored = estimate(history, Query(MONTHS.start(4)))
    assert stored.transactions.sum(axis=0) == pytest.approx(matrix(4).sum(axis=0))
    replaced = estimate(history, Query(MONTHS.start(4), {"A": matrix(4)[0].sum() + 50}))
    assert replaced.transactions[0].sum() == pytest.approx(matrix(4)[0].sum() + 50)


@pytest.mark.parametrize("method", METHODS)
def test_later_periods_change_no_estimate(method):
    query, known = Query(MONTHS.start(15), totals(matrix(15))["issued"]), months(14)
    later = pl.concat([known, rows(np.ones((2, 2)), MONTHS.start(16), ["A", "Z"])])
    one, other = (estimate(each, query, method=method) for each in (History(known), History(later, totals_rows(17))))
    assert np.array_equal(one.transactions, other.transactions)


def test_a_stored_matrix_is_its_own_estimate_and_a_missing_issuer_is_filled_in():
    history = History(months(4).remove(period=MONTHS.start(3), issuer="B"))
    found = estimate(history, Query(MONTHS.start(3)))
    assert np.delete(found.transactions, 1, 0) == pytest.approx(np.delete(matrix(3), 1, 0))
    assert found.transactions[1] == pytest.approx(matrix(2)[1])
    with pytest.raises(InputError, match="No matrix is known"):
        estimate(history, Query(date(2019, 1, 1)))


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_diagonal_stays_empty_also_for_a_new_city(method):
    history = History(months(14).remove(pl.col("issuer") == pl.col("city")))
    found = estimate(history, Query(None, **totals(cross_city(matrix(14, 6)), [*NAMES, "New"])), method=method)
    assert found.cities == [*NAMES, "New"]
    assert found.guessed.tolist() == [False] * 5 + [True]
    assert not found.shares.diagonal().any()
    assert found.shares.sum(axis=1) == pytest.approx(1)


def test_cities_may_join_and_leave():
    young, old = pl.col("period") < MONTHS.start(36), pl.col("period") >= MONTHS.start(30)
    touches = {city: (pl.col("issuer") == city) | (pl.col("city") == city) for city in "AE"}
    history = History(months(40).remove(young & touches["A"] | old & touches["E"]))
    truth = matrix(42)[:4, :4]
    query, model = Query(TARGET, **totals(truth, NAMES[:4])), train(history, Options()).model
    ours, baseline = (estimate(history, query, model, method) for method in ("kriging", "ipf"))
    assert ours.cities == NAMES[:4]
    assert np.abs(ours.transactions - truth).sum() < np.abs(baseline.transactions - truth).sum()


def test_a_city_listed_with_only_zeros_is_kept_and_guessed_once_it_has_totals():
    touches_e = (pl.col("issuer") == "E") | (pl.col("city") == "E")
    history = History(months(14).with_columns(pl.col("transactions") * ~touches_e))
    idle, opened = estimate(history, Query()), estimate(history, Query(None, **totals(matrix(14))))
    assert idle.cities == NAMES
    assert not idle.transactions[4].any()
    assert opened.guessed[4]
    assert opened.converged


def test_ranges_hold_most_cells_and_survive_saving(history, trained, tmp_path):
    trained.model.save(tmp_path)
    model, inside = Model.load(tmp_path), []
    assert model == trained.model
    for month in range(40, 46):
        low, high = estimate(history, Query(MONTHS.start(month), **totals(matrix(month))), model).ranges()
        inside.append((low <= matrix(month)) & (matrix(month) <= high))
    assert 0.7 < np.mean(inside) < 0.95


def test_the_backtest_scores_cross_city_cells_apart_by_age():
    table = compare(History(months(5)), Options())[0]
    assert {(row["age"], row["method"]) for row in table.rows} == {(age, each) for age in (1, 2, 3) for each in METHODS}
    assert all(row["cross-city WAPE"] > row["local WAPE"] for row in table.rows if row["method"] == "ipf")


def test_scoring_covers_the_periods_after_a_moment(history, trained):
    errors = score(trained.model, history, datetime(2023, 2, 1))
    assert errors["moment"].unique().sort().to_list() == [datetime(2023, 3, 1), datetime(2023, 4, 1)]
    both = errors.join(trained.errors, on="case")
    assert len(both) == len(errors)
    assert both["baseline"].to_list() == pytest.approx(both["baseline_right"].to_list())


def test_one_matrix_trains_but_cannot_be_backtested():
    assert "rule of thumb" in train(History(months(1)), Options()).notes[0]
    with pytest.raises(TrainingError, match="two periods"):
        compare(History(months(1)), Options())
