"""`dc-airfare`: convolutions over two slices of a flight's fares (Lin, Jiang, Guo and Wu, 2019).

A slice is 40 days of lead by 7 departures. Unlike the paper's, these slide a day at a time and hold log ratios, so
that all routes train one network, whose outputs are moves from each departure's present price.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.keys import NEXT_DEPARTURE, Floats, Ints, day_of
from wayvane_models.fares.data.quotes import Quotes
from wayvane_models.fares.features.external import calendar_of, names_of
from wayvane_models.fares.features.summaries import mean
from wayvane_models.fares.method import RawQuantiles
from wayvane_models.processes import run_in_subprocess
from wayvane_models.runtime.onnx_model import OnnxModel

LEADS, WEEK = 40, 7
DEPARTURES = np.arange(1 - WEEK, WEEK + 1)
"""Of the two slices' columns, in days from today."""
DAYS = DEPARTURES - np.arange(LEADS)[::-1, None]
"""Of each cell's quote, in days from today."""
OUTPUT_LEAD, OUTPUT_AHEAD = np.add(np.tril_indices(WEEK), 1)
MAX_SLICES = 12_000


class Inputs(NamedTuple):
    slices: Floats
    calendar: Floats
    names: Ints


@dataclass(frozen=True)
class DcAirfare:
    name: ClassVar[str] = "dc-airfare"
    scope: ClassVar[str] = "departures within 7 days of their latest quote"
    external: ClassVar[bool] = True
    network: OnnxModel

    @staticmethod
    def covers(cases: Cases) -> NDArray[np.bool_]:
        return cases.lead <= WEEK

    @classmethod
    def fit(cls, cases: Cases, seed: int) -> Self:
        quotes, last = cases.quotes, (day_of(cases.keys) + cases.ahead).max()
        todays = np.random.default_rng(seed).permutation(np.unique(_todays(cases)))[:MAX_SLICES]
        todays = todays[np.argsort(day_of(todays), kind="stable")]
        starts = todays[:, None] + OUTPUT_LEAD * NEXT_DEPARTURE
        moves = quotes.logs(starts + OUTPUT_AHEAD, within=0) - quotes.logs(starts, within=0)
        moves[day_of(starts) + OUTPUT_AHEAD > last] = np.nan
        return cls(run_in_subprocess(_fit_network, cls._inputs(quotes, todays), moves, seed))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(OnnxModel.load(folder / "network.onnx"))

    def save(self, folder: Path) -> None:
        self.network.save(folder / "network.onnx")

    def predict(self, cases: Cases) -> RawQuantiles:
        todays, row = np.unique(_todays(cases), return_inverse=True)
        moves = self.network.predict(*self._inputs(cases.quotes, todays))
        return RawQuantiles.around(cases, moves[row, cases.lead * (cases.lead - 1) // 2 + cases.ahead - 1])

    @classmethod
    def _inputs(cls, quotes: Quotes, todays: Ints) -> Inputs:
        departures = (todays[:, None] + DEPARTURES[WEEK:] * NEXT_DEPARTURE).ravel()
        calendar, names = calendar_of(quotes, departures).reshape(len(todays), -1), names_of(quotes, todays)
        return Inputs(slices_of(quotes, todays), calendar * cls.external, names * cls.external)


class DcAirfareAblated(DcAirfare):
    name: ClassVar[str] = "dc-airfare without external features"
    external: ClassVar[bool] = False


def slices_of(quotes: Quotes, todays: Ints) -> Floats:
    """The slices of the last and the next seven departures. Stage one fills the next one's 28 unknown cells."""
    cells = quotes.logs(todays[:, None, None] + DEPARTURES * NEXT_DEPARTURE + np.minimum(DAYS, 0))
    cells -= mean(cells[:, -1, WEEK:])[:, None, None]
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
