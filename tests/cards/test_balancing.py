import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.cards.cities import NAMES, fitted, matrix, totals
from wayvane_models.cards import METHODS
from wayvane_models.cards.balancing import balance, residual
from wayvane_models.cards.methods.bp import descend, onto_simplex
from wayvane_models.errors import InputError

SEEDS = st.integers(0, 10**6)


@given(SEEDS, st.integers(2, 40), st.sampled_from([0, 1e2, 1e6]), st.floats(0, 0.8))
def test_balancing_recovers_row_and_column_factors_under_any_diagonal(seed, count, diagonal, empty):
    random = np.random.default_rng(seed)
    base = random.lognormal(0, 2, (count, count)) * (random.random((count, count)) > empty) + diagonal * np.eye(count)
    truth = base * np.outer(*random.lognormal(0, 1, (2, count)))
    found = balance(base, truth.sum(axis=1), truth.sum(axis=0)).matrix
    assert residual(found, truth.sum(axis=1), truth.sum(axis=0)) < 1e-8
    assert found == pytest.approx(truth, rel=1e-2, abs=1e-8 * truth.max())


@pytest.mark.parametrize("method", METHODS)
@given(SEEDS)
def test_any_totals_get_a_sound_matrix_or_a_refusal_that_names_cities(method, seed):
    random = np.random.default_rng(seed)
    base, truth = random.integers(1, 1000, (2, 5, 5)) * (random.random((2, 5, 5)) > random.random() * 0.8)
    base[0, 1] = 1
    given = {
        side: {city: n for city, n in each.items() if seed % 2 or random.random() > 0.3}
        for side, each in totals(truth).items()
    }
    try:
        found, refusal = fitted(base[:4, :4], method, **given), None
    except InputError as error:
        refusal = error
    if refusal:
        assert refusal.details["cities"]
        return
    assert (found.transactions >= 0).all()
    assert (found.shares >= 0).all()
    assert found.shares.sum(axis=1) == pytest.approx(1)
    assert set(found.cities) == {*NAMES[:4], *given["issued"], *given["spent"]}
    reached = totals(found.transactions, found.cities)
    met = all(reached[side][city] == pytest.approx(n, rel=1e-7) for side in given for city, n in given[side].items())
    assert met or found.constraints.reconciliation or not found.converged
    assert met or method in ("bp", "carry-forward") or found.constraints.reconciliation


def test_close_totals_are_reconciled_and_the_gap_is_reported():
    found = fitted([[8, 2], [1, 9]], issued={"A": 100, "B": 100}, spent={"A": 91, "B": 111})
    assert vars(found.constraints.reconciliation) == {"side": "spent", "issued": 200, "spent": 202, "factor": 200 / 202}
    assert found.transactions.sum(axis=1) == pytest.approx([100, 100])
    assert found.converged


def test_distant_totals_are_refused_naming_the_likely_city():
    given = totals(matrix(0))
    given["spent"]["C"] *= 10
    with pytest.raises(InputError, match="apart") as refusal:
        fitted(matrix(0), **given)
    assert refusal.value.details["cities"] == ["C"]


def test_infeasible_zeros_are_refused_naming_the_cities():
    base = [[5, 5, 0, 0], [5, 5, 0, 0], [1, 1, 5, 1], [1, 1, 1, 5]]
    with pytest.raises(InputError, match="No matrix fits") as refusal:
        fitted(base, issued=dict.fromkeys("ABCD", 10), spent={"A": 8, "B": 8, "C": 12, "D": 12})
    assert refusal.value.details["cities"] == ["A", "B"]


def test_known_cells_and_some_cities_totals_are_honoured():
    found = fitted(matrix(0), issued={"A": 30_000}, spent={"B": 9_000}, cells={("A", "A"): 25_000, ("C", "D"): 0})
    cells = found.transactions
    assert (cells[0].sum(), cells[:, 1].sum(), cells[0, 0], cells[2, 3]) == pytest.approx((30_000, 9_000, 25_000, 0))
    with pytest.raises(InputError, match="more than `issued` for A"):
        fitted(matrix(0), issued={"A": 10}, cells={("A", "A"): 11})


def test_a_method_that_misses_a_total_does_not_claim_to_converge():
    found = fitted(matrix(0), "carry-forward", **totals(matrix(3)))
    assert found.residual == pytest.approx(residual(found.transactions, matrix(3).sum(1), matrix(3).sum(0)))
    assert not found.converged


@pytest.mark.parametrize("unit", [1e-6, 1, 1e9])
def test_bp_needs_no_rate_for_any_size_of_totals(unit):
    base, truth = (matrix(month) * (1 - np.eye(5)) * unit for month in (0, 3))
    shares = descend(base, truth.sum(axis=1)[None], truth.sum(axis=0)[None]).shares
    assert truth.sum(axis=1) @ shares == pytest.approx(truth.sum(axis=0), rel=1e-4)
    assert not shares.diagonal().any()


def test_bp_stops_at_the_first_step_within_its_threshold():
    base, truth = matrix(0), matrix(3)
    given = base, truth.sum(axis=1)[None], truth.sum(axis=0)[None]
    first = descend(*given).first_error
    at_once, loose, tight = (descend(*given, threshold=first * share) for share in (1, 0.1, 1e-6))
    assert at_once.steps == 0 < loose.steps <= tight.steps
    assert (loose.error <= first * 0.1, tight.error <= first * 1e-6) == (True, True)


def test_the_simplex_projection_is_the_nearest_point():
    found = onto_simplex(np.array([[0.8, 0.6, -0.5], [9, 0.2, 0.4]]), np.array([[1, 1, 1], [0, 1, 1]], bool))
    assert found == pytest.approx(np.array([[0.6, 0.4, 0], [0, 0.4, 0.6]]))
