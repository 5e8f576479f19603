"""`dc-airfare`: convolutions over two slices of a flight's fares (Lin, Jiang, Guo and Wu, 2019).

A slice is 40 days of lead by 7 departures. Unlike the paper's, these slide a day at a time and hold log ratios, so
that all routes train one network, whose outputs are moves from each departure's present price.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.core.features import Features, Names
from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.keys import NEXT_DEPARTURE, Floats, Ints, day_of
from wayvane_models.fares.data.quotes import Quotes
from wayvane_models.fares.features.external import CALENDAR, CLOCK, calendar_of, clock_of, names_of
from wayvane_models.fares.method import Method, RawQuantiles
from wayvane_models.processes import run_in_subprocess
from wayvane_models.runtime.onnx_model import OnnxModel

LEADS, WEEK = 40, 7
DEPARTURES = np.arange(1 - WEEK, WEEK + 1)
"""Of the two slices' columns, in days from today."""
DAYS = DEPARTURES - np.arange(LEADS)[::-1, None]
"""Of each cell's quote, in days from today."""
OUTPUT_LEAD, OUTPUT_AHEAD = np.add(np.tril_indices(WEEK), 1)
MAX_SLICES = 12_000
EXTERNAL = (*CALENDAR, *CLOCK)


class Inputs(NamedTuple):
    slices: Floats
    calendar: Floats
    names: Ints


@dataclass(frozen=True)
class DcAirfare(Method):
    name = "dc-airfare"
    scope = "departures within 7 days of their latest quote"

    features: Names
    """Of each of the seven departures. Without any, the route and the airline are left out too."""
    network: OnnxModel

    @staticmethod
    def covers(cases: Cases) -> NDArray[np.bool_]:
        return cases.lead <= WEEK

    @classmethod
    def fit(cls, cases: Cases, seed: int, external: bool = True) -> Self:
        quotes, last = cases.quotes, (day_of(cases.keys) + cases.ahead).max()
        todays = np.random.default_rng(seed).permutation(np.unique(_todays(cases)))[:MAX_SLICES]
        todays = todays[np.argsort(day_of(todays), kind="stable")]
        starts = todays[:, None] + OUTPUT_LEAD * NEXT_DEPARTURE
        moves = quotes.logs(starts + OUTPUT_AHEAD, within=0) - quotes.logs(starts, within=0)
        moves[day_of(starts) + OUTPUT_AHEAD > last] = np.nan
        features = EXTERNAL if external else ()
        return cls(features, run_in_subprocess(_fit_network, _inputs(quotes, todays, features), moves, seed))

    def predict(self, cases: Cases) -> RawQuantiles:
        return RawQuantiles.around(cases, cases.per_source(self._moves))

    def _moves(self, cases: Cases) -> Floats:
        todays, row = np.unique(_todays(cases), return_inverse=True)
        moves = self.network.predict(*_inputs(cases.quotes, todays, self.features))
        return moves[row, cases.lead * (cases.lead - 1) // 2 + cases.ahead - 1]


def _inputs(quotes: Quotes, todays: Ints, features: Names) -> Inputs:
    departures = (todays[:, None] + DEPARTURES[WEEK:] * NEXT_DEPARTURE).ravel()
    known = Features(EXTERNAL, np.hstack([calendar_of(quotes, departures), clock_of(quotes, departures)]))
    external = known.table(features) if features else 0 * known.matrix
    return Inputs(
        slices_of(quotes, todays), external.reshape(len(todays), -1), names_of(quotes, todays) * bool(features)
    )


def slices_of(quotes: Quotes, todays: Ints) -> Floats:
    """The slices of the last and the next seven departures. Stage one fills the next one's 28 unknown cells."""
    cells = quotes.logs(todays[:, None, None] + DEPARTURES * NEXT_DEPARTURE + np.minimum(DAYS, 0))
    now = cells[:, -1, WEEK:]
    cells -= (np.nansum(now, axis=1) / np.isfinite(now).sum(axis=1).clip(1))[:, None, None].astype(np.float32)
    for row in range(LEADS - 2, -1, -1):  # a departure first seen late takes its first price until then
        cells[:, row] = np.where(np.isnan(cells[:, row]), cells[:, row + 1], cells[:, row])
    cells = np.nan_to_num(cells)
    for row in range(LEADS - WEEK, LEADS):
        cells[:, row] = np.where(DAYS[row] > 0, cells[:, row - 3 : row].mean(1), cells[:, row])
    return np.stack([cells[:, :, :WEEK], cells[:, :, WEEK:]], axis=1)


def _todays(cases: Cases) -> Ints:
    """The keys of a departure on the very day of each quote, from which the slices are laid out."""
    return cases.keys - cases.lead * NEXT_DEPARTURE


def _fit_network(*args: Any) -> OnnxModel:
    from wayvane_models.fares.methods._dc_network import fit_network

    return fit_network(*args)
