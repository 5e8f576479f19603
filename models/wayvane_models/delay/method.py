"""What a way of forecasting delays provides."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

from wayvane_models.core import method
from wayvane_models.core.features import Features
from wayvane_models.delay.curves import Curves
from wayvane_models.delay.data.cases import Stage
from wayvane_models.delay.data.samples import Sample
from wayvane_models.delay.data.units import Ints
from wayvane_models.delay.settings import Settings
from wayvane_models.delay.tuner import Tuner
from wayvane_models.engine import Engine
from wayvane_models.training import Options

BASELINE = "prior"


@dataclass(frozen=True)
class Fit:
    """What a method is fitted with."""

    samples: dict[Stage, Sample]
    """Of the stages that have enough cases."""
    outcomes: Ints
    """Of all flights, as `count_outcomes` gives them."""
    settings: Settings
    options: Options
    engine: Engine
    tuner: Tuner


class Method(method.Method):
    @classmethod
    @abstractmethod
    def fit(cls, fit: Fit) -> Self: ...

    @abstractmethod
    def curves(self, stage: Stage, features: Features) -> Curves:
        """For cases of a stage that it was fitted on."""
