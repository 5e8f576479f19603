"""Making a matrix honour the totals and cells that are known, or saying why none can."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wayvane_models.cards.arrays import SIDES, Floats, Indices, divided, listed
from wayvane_models.cards.balancing import balance, bottleneck, residual
from wayvane_models.errors import InputError

CONVERGED = 1e-8
"""The largest relative miss at which a total counts as met."""
MOST_OF_THE_GAP = 0.8


@dataclass(frozen=True)
class Reconciliation:
    side: str
    """The totals that were scaled."""
    issued: float
    spent: float
    factor: float


@dataclass(frozen=True)
class Constraints:
    cities: list[str]
    totals: Floats
    """`issued` and `spent` by city, NaN where free."""
    cells: Floats
    """NaN where unknown."""
    reconciliation: Reconciliation | None = None

    def reconciled(self, expected: Floats, tolerance: float) -> Self:
        """Both sides count the same transactions. Where they do not, `spent` gives way, unless `issued` is partial."""
        sums, whole = np.nansum(self.totals, axis=1), np.isnan(self.totals).sum(axis=1) == 0
        lead = int(not whole[0])
        other = 1 - lead
        if not whole[lead] or sums[other] == sums[lead] or (not whole[other] and sums[other] < sums[lead]):
            return self
        gap = abs(sums[0] - sums[1]) / sums.max()
        if gap > max(tolerance, CONVERGED):
            suspects = self._suspects(expected, lead, sums[other] - sums[lead])
            raise InputError(
                f"`issued` adds up to {sums[0]:,.10g} and `spent` to {sums[1]:,.10g}: {gap:.1%} apart, and at most "
                f"{100 * tolerance:g}% is reconciled. Furthest from the usual pattern: {listed(suspects)}.",
                cities=suspects,
            )
        totals, factor = self.totals.copy(), float(divided(sums[lead], sums[other]))
        totals[other] = np.nan_to_num(totals[other]) * factor
        noticeable = Reconciliation(SIDES[other], float(sums[0]), float(sums[1]), factor) if gap > CONVERGED else None
        return replace(self, totals=totals, reconciliation=noticeable)

    def met_by(self, seed: Floats, both_sides: bool) -> Floats:
        """With one side only, `issued` is met if any of it is given, and otherwise `spent`."""
        known = np.nan_to_num(self.cells)
        left = self._left_by(known)
        if not both_sides and not np.isnan(left[0]).all():
            left[1] = np.nan
        seed = np.where(np.isnan(self.cells), seed, 0)
        fitted = balance(seed, *left)
        if residual(fitted.matrix, *left) > CONVERGED or not np.isfinite(fitted.matrix).all():
            if found := bottleneck(seed, left[0], left[1], fitted.row_factors):
                raise self._refusal(0, left, *found)
            if found := bottleneck(seed.T, left[1], left[0], fitted.column_factors):
                raise self._refusal(1, left, *found)
            if not np.isfinite(fitted.matrix).all():
                raise InputError("The totals are too far from the pattern of the known matrix to be met.")
        return fitted.matrix + known

    def _left_by(self, known: Floats) -> Floats:
        left = self.totals - [known.sum(axis=1), known.sum(axis=0)]
        left[np.abs(left) <= 1e-12 * self.totals] = 0
        for side, name in enumerate(SIDES):
            if over := self._named(np.flatnonzero(left[side] < 0)):
                raise InputError(f"The known cells add up to more than `{name}` for {listed(over)}.", cities=over)
        return left

    def _suspects(self, expected: Floats, lead: int, gap: float) -> list[str]:
        """The fewest cities whose departure from the expected totals accounts for most of the gap."""
        oriented = expected.T if lead else expected
        usual = divided(self.totals[lead], oriented.sum(axis=1)) @ oriented
        departures = np.nan_to_num(self.totals[1 - lead] - usual) / gap
        order = np.argsort(-departures)
        return self._named(order[: 1 + int(np.argmax(np.cumsum(departures[order]) >= MOST_OF_THE_GAP))])

    def _refusal(self, side: int, left: Floats, needy: Indices, open_to: Indices) -> InputError:
        names, others = self._named(needy), self._named(open_to)
        room = f"only {listed(others)}, with `{SIDES[1 - side]}` of {left[1 - side, open_to].sum():,.10g}"
        return InputError(
            f"No matrix fits: `{SIDES[side]}` leaves {left[side, needy].sum():,.10g} to place for {listed(names)}, "
            f"but the cells that are neither known nor empty so far reach {room if others else 'no city with room'}.",
            cities=list(dict.fromkeys(names + others)),
        )

    def _named(self, places: Indices) -> list[str]:
        return [self.cities[place] for place in places]
