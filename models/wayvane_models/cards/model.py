"""What training keeps."""

from dataclasses import dataclass, field

from wayvane_models.cards.calibration import Errors
from wayvane_models.cards.data.history import Measure
from wayvane_models.cards.method import Method
from wayvane_models.core.model import Fitted
from wayvane_models.core.persistence import Saveable
from wayvane_models.core.selection import Choice

BASELINE, UNTESTED = "ipf", "kriging"
GIVEN = ("neither", "issued", "both")
"""By how many sides' totals are known. Knowing only `spent` counts as `issued`."""
UNTRAINED = Choice(UNTESTED, BASELINE)


@dataclass(frozen=True)
class Model(Fitted, Saveable):
    """`Model()` needs no training."""

    task = "cards"
    method_type = Method

    choice: Choice = UNTRAINED
    methods: dict[str, Method] = field(default_factory=dict)
    errors: dict[str, list[tuple[int, Errors]]] = field(default_factory=dict)
    """By method and totals given, such as `ipf both`; then by the age of the latest matrix."""
    amounts: "Model | None" = None
    """The same for money."""

    def in_measure(self, measure: Measure) -> "Model":
        return self.amounts or Model() if measure == "amount" else self
