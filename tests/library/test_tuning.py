from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wayvane_models.runtime.tuning import gwogoa

TARGET = np.array([30.0, -0.04, 700.0])
LOWER, UPPER = np.array([0, -0.1, 100]), np.array([100, 0.1, 1000])


def distance(position):
    return float((((position - TARGET) / (UPPER - LOWER)) ** 2).sum())


def test_it_finds_a_minimum_off_the_origin_better_than_random_search():
    found = [gwogoa(distance, LOWER, UPPER, seed=seed).losses[-1] for seed in range(9)]
    drawn = [min(map(distance, np.random.default_rng(seed).uniform(LOWER, UPPER, (210, 3)))) for seed in range(9)]
    assert np.median(found) < np.median(drawn) / 10


@given(st.integers(0, 1000), st.integers(3, 12), st.integers(0, 6), st.integers(1, 3))
def test_it_keeps_to_its_bounds_and_budget_and_returns_the_best_that_it_tried(seed, population, iterations, size):
    tried = []

    def loss(position):
        tried.append(position)
        return float(position.sum())

    search = gwogoa(loss, LOWER[:size], UPPER[:size], population=population, iterations=iterations, seed=seed)
    assert len(tried) == population * (iterations + 1)
    assert ((LOWER[:size] <= np.array(tried)) & (np.array(tried) <= UPPER[:size])).all()
    assert search.best.sum() == search.losses[-1] == min(position.sum() for position in tried)
    assert search.losses == sorted(search.losses, reverse=True)


def test_the_result_depends_on_the_seed_and_not_on_the_map():
    with ThreadPoolExecutor(3) as threads:
        assert gwogoa(distance, LOWER, UPPER, map=threads.map).losses == gwogoa(distance, LOWER, UPPER).losses
    assert gwogoa(distance, LOWER, UPPER, seed=1).losses != gwogoa(distance, LOWER, UPPER).losses


def test_a_loss_that_is_not_a_number_never_leads():
    assert gwogoa(lambda position: position[0] if position[0] > 0.5 else np.nan, [0], [1]).best[0] > 0.5


def test_bounds_in_the_wrong_order_are_refused():
    with pytest.raises(ValueError, match="lower <= upper"):
        gwogoa(distance, UPPER, LOWER)
