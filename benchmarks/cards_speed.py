"""Balancing beside `ipfn`, and one request for 340 cities with five years of months, all on simulated matrices.

python -m benchmarks.cards_speed
"""

import tempfile
import time
from collections.abc import Callable
from datetime import date
from pathlib import Path

import httpx
import numpy as np
import polars as pl
from benchmarks.commands import WAYVANE, environment, wayvane
from benchmarks.speed.load import free_port, running
from ipfn.ipfn import ipfn

from wayvane.cli.output import print_table
from wayvane_models.cards.arrays import Floats
from wayvane_models.cards.balancing import balance, residual
from wayvane_models.cards.data.periods import Periods

TOLERANCE = 1e-6


def gravity(cities: int, local_share: float, period: int) -> Floats:
    """Cities of very different sizes on a map, whose rows, columns and cells all move from period to period."""
    fixed, moving = np.random.default_rng(0), np.random.default_rng(period + 1)
    size, place = fixed.lognormal(12, 1, cities), fixed.random((cities, 2))
    away = size * np.exp(-5 * np.linalg.norm(place[:, None] - place, axis=2)) * (1 - np.eye(cities))
    shares = (1 - local_share) * away / away.sum(axis=1, keepdims=True) + local_share * np.eye(cities)
    by_row, by_column = moving.lognormal(0, 0.1, (2, cities))
    return (size * by_row)[:, None] * shares * by_column * moving.lognormal(0, 0.05, shares.shape)


def fastest(work: Callable[[], Floats]) -> tuple[float, Floats]:
    """The least CPU time of the runs that fit into a second."""
    times, end = [], time.process_time() + 1
    while time.process_time() < end:
        began = time.process_time()
        result = work()
        times.append(time.process_time() - began)
    return min(times), result


def balancing(cities: int, local_share: float) -> dict[str, object]:
    seed, truth = gravity(cities, local_share, 0), gravity(cities, local_share, 1)
    rows, columns = truth.sum(axis=1), truth.sum(axis=0)
    limits = {"convergence_rate": TOLERANCE, "rate_tolerance": 0, "max_iteration": 10_000}
    theirs, their_matrix = fastest(lambda: ipfn(seed.copy(), [rows, columns], [[0], [1]], **limits).iteration())
    ours, our_matrix = fastest(lambda: balance(seed, rows, columns, TOLERANCE).matrix)
    assert max(residual(matrix, rows, columns) for matrix in (our_matrix, their_matrix)) <= TOLERANCE
    times = {"ipfn ms": 1000 * theirs, "Wayvane ms": 1000 * ours, "times as fast": theirs / ours}
    return {"cities": cities, "local use": f"{local_share:.0%}"} | times


def requests(cities: int = 340, months: int = 60) -> list[dict[str, object]]:
    names, periods = [f"City {number}" for number in range(cities)], Periods(date(2020, 1, 1), months=1)
    pairs = pl.DataFrame({"issuer": np.repeat(names, cities), "city": np.tile(names, cities)})
    truth, rows = gravity(cities, 0.9, months + 2), []
    issued, spent = (dict(zip(names, truth.sum(axis).tolist(), strict=True)) for axis in (1, 0))
    with tempfile.TemporaryDirectory() as home:
        for month in range(months):
            cells = gravity(cities, 0.9, month).round().ravel()
            pairs.with_columns(period=periods.start(month), transactions=cells).write_parquet(
                Path(home, f"{month}.parquet")
            )
        wayvane(home, "import", "cards", *Path(home).glob("*.parquet"))
        rows.append({"work": "training", "seconds": wayvane(home, "train", "cards").seconds})
        url = f"http://127.0.0.1:{(port := free_port())}"
        with (
            running(
                [*WAYVANE, "serve", "--port", port], f"{url}/ready", None, Path(home, "log"), env=environment(home)
            ),
            httpx.Client(base_url=url, timeout=60, trust_env=False) as client,
        ):
            for work, body in (
                ("the first request, with both totals", {"issued": issued, "spent": spent}),
                ("another, with both totals", {"issued": issued, "spent": spent, "top": 5}),
                ("another, with `issued`", {"issued": issued}),
                ("the same again", {"issued": issued}),
            ):
                answer = client.post("/cards/distribution", json=body | {"period": str(periods.start(months + 2))})
                rows.append({"work": work, "seconds": answer.raise_for_status().elapsed.total_seconds()})
    return rows


if __name__ == "__main__":
    sizes = [balancing(cities, local_share) for cities in (15, 340, 2000) for local_share in (0, 0.9)]
    print_table(f"Balancing simulated matrices to a residual of {TOLERANCE}", sizes)
    print_table("340 simulated cities with 60 months, over HTTP", requests())
