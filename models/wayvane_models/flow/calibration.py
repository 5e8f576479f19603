"""The distribution around a forecast, shaped by the errors of the backtest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import NormalDist
from typing import Self

import numpy as np

from wayvane_models.errors import InputError
from wayvane_models.flow.data.frequency import Floats, Steps

NORMAL = NormalDist()
SCORES = np.array([-2.33, -1.64, -1.28, -0.67, 0, 0.67, 1.28, 1.64, 2.33])
"""The normal scores at which the errors' quantiles are kept."""
PRIOR = np.array([-4.2, -2.3, -1.65, -0.8, 0, 0.8, 1.65, 2.3, 3.4])
"""Those quantiles, in spreads, before any backtest."""
PRIOR_STEPS = 60
"""The prior counts as so many errors."""
MIN_SUMS = 20
KINDS = 4
"""Of steps, each calibrated apart: near or far ahead, and ordinary or around a holiday."""


@dataclass(frozen=True)
class Calibration:
    quantiles: list[list[float]] = field(default_factory=lambda: [PRIOR.tolist()] * KINDS)
    persistence: float = 0.1
    """How much more alike the errors of one forecast's steps are than the Gaussian process has it: from -1 to 1."""

    @classmethod
    def fit(cls, errors: Floats, kinds: Steps, weights: Floats) -> Self:
        """A kind with few errors leans on all the errors, and those on the prior."""
        known = np.isfinite(errors)
        pooled = _quantiles(errors[known], weights[known], PRIOR)
        chosen = (known & (kinds == kind) for kind in range(KINDS))
        return cls([_quantiles(errors[each], weights[each], pooled).tolist() for each in chosen])


@dataclass(frozen=True)
class Distribution:
    passengers: Floats
    """The median."""
    spread: Floats
    log_offset: float
    kinds: Steps
    calibration: Calibration
    factor: Floats
    """As `Posterior` has it."""

    def width_of_sums(self, widths: Floats, groups: Floats, persistence: float | None = None) -> Floats:
        """From each step's distance to a bound, that of their sums. `groups` has a row of 0 and 1 for each sum."""
        weighed, persistence = groups * widths, self.calibration.persistence if persistence is None else persistence
        by_kernel = np.square(weighed / np.linalg.norm(self.factor, axis=1) @ self.factor).sum(axis=1)
        extreme = weighed.sum(axis=1) ** 2 if persistence > 0 else np.square(weighed).sum(axis=1)
        return np.sqrt((1 - abs(persistence)) * by_kernel + abs(persistence) * extreme)

    def errors(self, actual: Floats | float) -> Floats:
        """In spreads."""
        return np.log((actual + self.log_offset) / (self.passengers + self.log_offset)) / self.spread

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """The bounds that hold the traffic with a probability of `level` percent."""
        if not 0 < level < 100:
            raise InputError(f"A level is a percentage between 0 and 100, such as 80, not {level}.")
        score = NORMAL.inv_cdf(0.5 + level / 200)
        by_kind = np.array([_line(np.array([-score, score]), SCORES, curve) for curve in self.calibration.quantiles])
        low, high = (self.passengers + self.log_offset) * np.exp(by_kind[self.kinds].T * self.spread) - self.log_offset
        return low.clip(0, self.passengers), high.clip(self.passengers)


def _quantiles(errors: Floats, weights: Floats, prior: Floats) -> Floats:
    """The median stays at zero: a bias of the backtest's period seldom lasts."""
    if not len(errors):
        return prior
    quantile = partial(np.quantile, weights=weights, method="inverted_cdf")
    sizes = quantile(np.abs(errors), [2 * NORMAL.cdf(abs(score)) - 1 for score in SCORES])
    found = np.sign(SCORES) * sizes
    # The far tails keep their own lengths, since closures lengthen only the lower one.
    lowest, highest = quantile(errors, [NORMAL.cdf(SCORES[0]), NORMAL.cdf(SCORES[-1])])
    found[0], found[-1] = min(lowest, 1.3 * found[1]), max(highest, 1.3 * found[-2])
    return (weights.sum() * found + PRIOR_STEPS * prior) / (weights.sum() + PRIOR_STEPS)


def _line(points: Floats, xs: Floats | Sequence[float], ys: Floats | Sequence[float]) -> Floats:
    """Interpolate, and continue the outer segments beyond the ends."""
    xs, ys = np.asarray(xs), np.asarray(ys)
    right = np.searchsorted(xs, points).clip(1, len(xs) - 1)
    return ys[right] + (points - xs[right]) * (np.diff(ys) / np.diff(xs))[right - 1]


def fitted_persistence(forecasts: Sequence[Distribution], actuals: Sequence[Floats]) -> float:
    """That with which the sum of each forecast's errors lay inside its 80% interval as often as its steps did."""
    candidates, inside, steps = np.linspace(-1, 1, 21), [], []
    for forecast, actual in zip(forecasts, actuals, strict=True):
        if (known := ~np.isnan(actual)).sum() > 1:
            (low, high), miss = forecast.interval(80), np.nansum(actual - forecast.passengers)
            widths = high - forecast.passengers if miss > 0 else forecast.passengers - low
            inside.append([abs(miss) <= forecast.width_of_sums(widths, known[None], each)[0] for each in candidates])
            steps.append(((low <= actual) & (actual <= high))[known].mean())
    usual = Calibration().persistence
    if len(inside) < MIN_SUMS:
        return usual
    return float(
        candidates[(np.abs(np.mean(inside, axis=0) - np.mean(steps)) + np.abs(candidates - usual) / 50).argmin()]
    )
