"""Kriging over periods: the weights with which past periods add up to another.

A variogram tells how unlike two periods are expected to be. Here it is a sum of parts (the time between them,
their seasons, the distance between their totals), whose sizes are fitted to the history at hand.
"""

from collections.abc import Mapping

import numpy as np

from wayvane_models.cards.arrays import Floats, Indices

Sizes = Mapping[str, float]
"""Of the parts, by name."""

PRIOR = 0.135
"""The size of every part before fitting."""
PULL_TO_PRIOR = 0.02
"""The ridge penalty on the log sizes."""
MIN_PERIODS = 12
AGES = 3
"""The sizes are fitted to forecasts from one to so many periods ahead."""
HALF_LIFE = 30
"""Of a period's weight in that fit, in periods."""
MAX_WEIGHTS = 10.0
"""The sum of absolute weights beyond which an estimate is shrunk toward the newest period."""
UNFITTED_TRUST = 0.5
"""With too few periods to fit the sizes, an estimate goes half way from the newest period."""


def parts_of(periods: Indices, per_year: float, signals: Mapping[str, Floats]) -> dict[str, Floats]:
    """`signals` describe each period by a row of numbers."""
    lag = np.abs(periods[:, None] - periods).astype(float)
    out_of_season = np.abs(np.sin(np.pi * lag / per_year)) * per_year / np.pi
    parts = {
        "noise": np.sign(lag),
        "spell": 1 - np.exp(-lag / 2),
        "drift": lag / 12,
        "trend": 4 * (1 - (1 + lag / 24) * np.exp(-lag / 24)),
        "line": (lag / 12) ** 2,
    }
    for name, width in (("period", 0.7), ("season", per_year / 6)):
        parts[name] = 1 - np.exp(-out_of_season / width)
        parts[f"recent {name}"] = 1 - np.exp(-out_of_season / width - lag / per_year / 3)
    for name, rows in signals.items():
        products = (rows - rows[0]) @ (rows - rows[0]).T
        squares = (products.diagonal()[:, None] + products.diagonal() - 2 * products).clip(0)
        squares /= np.median(squares.diagonal(min(AGES, len(rows) - 1))) + 1e-8
        parts[name], parts[f"{name} squared"] = np.sqrt(squares) / 3, squares / 10
    return parts


def weights_of(parts: Mapping[str, Floats], sizes: Sizes, known: Indices) -> Floats:
    """With which the `known` periods add up to the last. They sum to 1, and some may be negative."""
    variogram = np.sum([sizes.get(name, PRIOR) * part for name, part in parts.items()], axis=0)
    system = np.pad(variogram[np.ix_(known, known)], (0, 1), constant_values=1)
    system[-1, -1] = 0
    weights = np.linalg.solve(system, np.append(variogram[known, -1], 1))[:-1]
    # Totals unlike any seen call for huge weights of both signs, which magnify noise. The newest period is safer.
    trust = min(MAX_WEIGHTS / np.abs(weights).sum(), 1) ** 2 * (1 if sizes else UNFITTED_TRUST)
    weights *= trust
    weights[-1] += 1 - trust
    return weights


def fit_sizes(parts: Mapping[str, Floats], known: Indices, values: Floats) -> dict[str, float]:
    """The sizes under which `values`, a row for each known period, were best forecast from the rows before them."""
    from scipy.linalg import cholesky, solve_triangular
    from scipy.optimize import minimize

    count = len(known)
    if count < MIN_PERIODS or not np.ptp(values, axis=0).any():
        return {}
    stack = np.array([part[np.ix_(known, known)] for part in parts.values()])
    # Only the distances between periods matter, so `count` columns can stand in for any number of cells.
    values = values - values[0]
    spread, directions = np.linalg.eigh(values @ values.T)
    points = directions * np.sqrt(spread.clip(0) / spread[-1])
    targets = np.arange(max(8, count - 60), count)
    recency = 0.5 ** ((count - targets) / HALF_LIFE)
    unchanged = [recency @ np.linalg.norm(points[targets] - points[targets - age - 1], axis=1) for age in range(AGES)]

    def loss(logs: Floats) -> float:
        variogram = np.tensordot(np.exp(logs), stack, 1)
        covariance = variogram[0][:, None] + variogram[0] - variogram + variogram.max() * (1 + 1e-10 * np.eye(count))
        # The error of a forecast made n periods earlier is a sum over the last n innovations.
        factor = cholesky(covariance, lower=True, check_finite=False)
        innovations = solve_triangular(factor, points, lower=True, check_finite=False)
        errors = np.cumsum(
            [factor[targets, targets - age, None] * innovations[targets - age] for age in range(AGES)], 0
        )
        relative = np.linalg.norm(errors, axis=2) @ recency / np.maximum(unchanged, 1e-9)
        return float(relative.mean() + PULL_TO_PRIOR * np.mean((logs - np.log(PRIOR)) ** 2))

    start = np.full(len(parts), np.log(PRIOR))
    best = minimize(loss, start, method="L-BFGS-B", bounds=[(-8, 4)] * len(parts), options={"maxiter": 15})
    return dict(zip(parts, np.exp(best.x).tolist(), strict=True))
