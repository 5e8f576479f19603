"""What the weather ahead adds to the log-odds of a delay and of a cancellation. Without a forecast it adds nothing."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wayvane_models.core.features import Features, Names
from wayvane_models.delay.curves import Curves, logit, sigmoid
from wayvane_models.delay.data.cases import Cases
from wayvane_models.delay.data.samples import Sample
from wayvane_models.delay.data.units import DAY, NEVER, Floats, Mask
from wayvane_models.delay.features import outlook
from wayvane_models.runtime.boosting import Booster

MIN_CASES, MIN_DAYS, MIN_CANCELLED = 2000, 5, 50
KNOTS = (15, 60)
TREES = {"objective": "reg:logistic", "base_score": 0.5, "max_bin": 64, "subsample": 0.7, "colsample_bynode": 0.3}
OF_DELAYS = TREES | {"max_depth": 4, "eta": 0.12, "min_child_weight": 30}
OF_CANCELLATIONS = TREES | {"max_depth": 3, "eta": 0.15, "min_child_weight": 10, "max_delta_step": 1}
ROUNDS = 60
CANCELLATION_TRUST = 0.5
"""A history has a few storms, which are easily learnt by heart. So the usual chance keeps the rest of the say."""
AMOUNT_ERROR, UNKNOWN_SHARE = 0.5, 0.1
"""How reports are spoiled to stand for forecasts: amounts are off by about this log ratio, and a share is missing."""
CONTEXT = ("odds", "lead", "departure")


@dataclass(frozen=True)
class WeatherEffect:
    """Of one stage."""

    features: Names
    on_delays: Booster
    on_cancellations: Booster | None

    @classmethod
    def fit(cls, sample: Sample, curves: Curves, cancellation: Floats, seed: int) -> Self | None:
        """Given the forecasts that were made without the weather ahead. None if too few cases have any."""
        if not sample.outlooks.shape[1]:
            return None
        ahead = Features(outlook.NAMES, _spoiled(sample.outlooks[sample.rows], np.random.default_rng(seed)))
        flights, known = sample.cases.flights, has_outlook(ahead)
        arrived = known & (flights.landed < NEVER)
        if arrived.sum() < MIN_CASES or len(np.unique(flights.due[arrived] // DAY)) < MIN_DAYS:
            return None
        inputs = ahead | _context(sample.cases, curves)
        signs = {"monotone_constraints": (*(each.monotone for each in outlook.FEATURES), *(0 for _ in CONTEXT))}
        settings: dict[str, Any] = signs | {"seed": seed}
        excess, odds = (flights.arr_delay - curves.anchor)[arrived], curves.logits[arrived]
        late = np.concatenate([excess >= knot for knot in KNOTS])
        margins = np.concatenate([odds[:, curves.knots.searchsorted(knot)] for knot in KNOTS])
        rows = np.tile(inputs.matrix[arrived], (len(KNOTS), 1))
        delays, cancellations = Booster.fit(OF_DELAYS | settings, ROUNDS, rows, late, base_margin=margins), None
        if flights.cancelled[early := known & (sample.cases.views.moment < flights.due)].sum() >= MIN_CANCELLED:
            rows, cancelled, margins = inputs.matrix[early], flights.cancelled[early], logit(cancellation[early])
            cancellations = Booster.fit(OF_CANCELLATIONS | settings, ROUNDS, rows, cancelled, base_margin=margins)
        return cls(inputs.names, delays, cancellations)

    def applied(self, ahead: Features, cases: Cases, curves: Curves, cancellation: Floats) -> tuple[Curves, Floats]:
        inputs, known = (ahead | _context(cases, curves)).table(self.features), has_outlook(ahead)
        if self.on_cancellations:
            stormy = sigmoid(logit(cancellation) + self.on_cancellations.predict(inputs))
            cancellation = cancellation + known * CANCELLATION_TRUST * (stormy - cancellation)
        return curves.shifted(known * self.on_delays.predict(inputs)), cancellation


def has_outlook(ahead: Features) -> Mask:
    return np.asarray(~np.isnan(ahead.matrix).all(axis=1))


def _context(cases: Cases, curves: Curves) -> Features:
    flights, odds = cases.flights, curves.logits[:, curves.knots.searchsorted(KNOTS[0])]
    return Features.of(dict(zip(CONTEXT, (odds, flights.due - cases.views.as_of, flights.sched_dep), strict=True)))


def _spoiled(matrix: Floats, random: np.random.Generator) -> Floats:
    """Forecasts misjudge amounts and miss some rain. Some have no temperatures, and some cover only one end."""

    def columns(*words: str) -> Mask:
        return np.array([any(word in name for word in words) for name in outlook.NAMES])

    def rows() -> Mask:
        return random.random(len(matrix)) < UNKNOWN_SHARE

    matrix[:, columns("rain", "snow", "thunder")] *= (random.lognormal(0, AMOUNT_ERROR, len(matrix)) * ~rows())[:, None]
    matrix[:, columns("wind")] *= random.lognormal(0, AMOUNT_ERROR / 3, len(matrix))[:, None]
    for missing in (("dryness", "frost", "humidity", "snow_"), ("origin",), ("destination",)):
        matrix[np.ix_(rows(), columns(*missing))] = np.nan
    return matrix
