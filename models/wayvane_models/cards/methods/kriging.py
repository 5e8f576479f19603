"""`kriging`: a weighted geometric mean of past matrices, and a forecast of the totals that are not known."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from wayvane_models.cards.arrays import SIDES, Floats, Indices, cross_city, divided, fill_gaps, row_shares
from wayvane_models.cards.balancing import balance
from wayvane_models.cards.data.history import History
from wayvane_models.cards.data.matrices import WINDOW
from wayvane_models.cards.method import Method
from wayvane_models.cards.methods._variogram import Sizes, fit_sizes, parts_of, weights_of

Variograms = dict[str, dict[str, float]]
"""By what they estimate: `cells`, a side's totals from its own past, or a side's from the other's."""
PRIOR_SHARE = 0.05
"""Given cities with this share of the traffic move the others' totals half as far as they moved themselves."""


@dataclass(frozen=True)
class Kriging(Method):
    name = "kriging"
    always_tried = True

    variograms: Variograms = field(default_factory=dict)

    @classmethod
    def fit(cls, history: History) -> Self:
        unknown = np.full((2, len(history.matrices().cities)), np.nan)
        return cls(KrigingSystem(history, int(history.total_periods[-1]) + 1, unknown).fit())

    def pattern(self, past: History, period: int, given: Floats) -> Floats:
        return KrigingSystem(past, period, given).matrix(self.variograms)


class KrigingSystem:
    """Estimates one period, which comes after the newest matrix. `given` holds its totals, NaN where unknown."""

    def __init__(self, history: History, period: int, given: Floats) -> None:
        self.matrices, self.per_year = history.matrices(), history.periods.per_year
        rows = (history.total_periods >= self.matrices.periods[0]) & (history.total_periods < period)
        rows[: -2 * WINDOW] = np.isin(history.total_periods, self.matrices.periods)[: -2 * WINDOW]
        totals = np.concatenate([history.totals[:, rows][..., self.matrices.cities], given[:, None]], axis=1)
        totals[0][:, ~self.matrices.issues] = 0
        self.periods = np.append(history.total_periods[rows], period)
        self.log_offset = self.matrices.latest.sum(axis=1).mean() / 10_000
        self.observed = np.log(totals + self.log_offset)
        """By side, period and city."""
        self.logs = np.array([fill_gaps(side.copy()) for side in self.observed])
        self.shares = np.array([self.matrices.latest.sum(axis=axis) for axis in (1, 0)]) / self.matrices.latest.sum()

    def matrix(self, variograms: Variograms) -> Floats:
        given = (~np.isnan(self.observed[:, -1]) * self.shares).sum(axis=1)
        lead = int(given[1] > given[0] + 1e-9)  # the better known side is completed first, and tells of the other
        for side, other in ((lead, None), (1 - lead, lead)):
            if np.isnan(self.observed[side, -1]).any():
                self._forecast_totals(side, other, variograms.get(_name(side, other), {}))
        parts, known = self._cell_parts()
        weights = weights_of(parts, variograms.get("cells", {}), known)
        cells, log_offset = (
            np.exp(weights.astype(np.float32) @ self.matrices.logs, dtype=float),
            self.matrices.log_offset,
        )
        seed = (cells - log_offset).clip(log_offset / 5).reshape(self.matrices.latest.shape) * self.matrices.ever_used
        totals = np.exp(self.logs[:, -1]) * [seed.any(axis=1), seed.any(axis=0)]
        totals[1 - lead] *= totals[lead].sum() / totals[1 - lead].sum()
        fitted = balance(seed, totals[0], totals[1], tolerance=1e-6).matrix
        return fitted if np.array_equal(fitted > 1e-9 * log_offset, seed > 0) else seed

    def fit(self) -> Variograms:
        fitted = {"cells": fit_sizes(*self._cell_parts(), self._interactions())}
        for side, other in ((0, None), (1, None), (0, 1), (1, 0)):
            parts, known, values, _ = self._totals_problem(side, other)
            fitted[_name(side, other)] = fit_sizes(parts, known, _scaled(values, self.shares[side]))
        return fitted

    def _signals(self, side: int) -> dict[str, Floats]:
        volume = np.log(np.exp(self.logs[side]).sum(axis=1, keepdims=True))
        return {"volume": volume, "shares": (self.logs[side] - volume) * np.sqrt(self.shares[side])}

    def _cell_parts(self) -> tuple[dict[str, Floats], Indices]:
        signals = self._signals(0) | {"net flow": (self.logs[1] - self.logs[0]) * np.sqrt(self.shares[0])}
        return parts_of(self.periods, self.per_year, signals), np.searchsorted(self.periods, self.matrices.periods)

    def _totals_problem(self, side: int, other: int | None) -> tuple[dict[str, Floats], Indices, Floats, Floats]:
        """A side is estimated relative to what the other implies: a city's own total, and what flows in from all."""
        implied = np.zeros_like(self.logs[side])
        if other is not None:
            flows = row_shares(self.matrices.latest.T if other else self.matrices.latest)
            implied = (self.logs[other] + np.log(np.exp(self.logs[other]) @ flows + self.log_offset)) / 2
        parts = parts_of(self.periods, self.per_year, {} if other is None else self._signals(other))
        seen = ~np.isnan(self.observed[side, :-1])
        known = np.flatnonzero((seen @ self.shares[side] > 0.5) | np.isin(self.periods[:-1], self.matrices.periods))
        return parts, known, (self.logs[side] - implied)[known], implied[-1]

    def _forecast_totals(self, side: int, other: int | None, sizes: Sizes) -> None:
        parts, known, values, implied = self._totals_problem(side, other)
        forecast, given = implied + weights_of(parts, sizes, known) @ values, self.observed[side, -1]
        # The cities that are given tell how the period goes for the others, the more so the larger they are.
        innovation = (
            np.nan_to_num(given - forecast) @ self.shares[side] / (~np.isnan(given) @ self.shares[side] + PRIOR_SHARE)
        )
        self.logs[side, -1] = np.where(np.isnan(given), forecast + innovation, given)

    def _interactions(self) -> Floats:
        """The cross-city cells without the row and column effects, which balancing restores anyway."""
        logs = self.matrices.logs.reshape(-1, *self.matrices.latest.shape)
        size, rest = np.exp(logs[-6:], dtype=float).mean(axis=0) * self.matrices.ever_used, logs - logs[-1]
        for _ in range(12):
            rest -= np.einsum("tij,ij->ti", rest, row_shares(size).astype(np.float32))[:, :, None]
            rest -= np.einsum("tij,ji->tj", rest, row_shares(size.T).astype(np.float32))[:, None]
        return _scaled(rest.reshape(len(rest), -1), cross_city(size).ravel())


def _name(side: int, other: int | None) -> str:
    return SIDES[side] if other is None else f"{SIDES[side]} from {SIDES[other]}"


def _scaled(logs: Floats, sizes: Floats) -> Floats:
    """So that squared errors in the logarithms weigh about as absolute errors in transactions do."""
    volatility = np.sqrt((np.diff(logs, axis=0) ** 2).sum(axis=0))
    return logs * np.sqrt(divided(sizes, volatility.astype(float)))
