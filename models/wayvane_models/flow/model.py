"""What training keeps."""

from dataclasses import dataclass, field

from wayvane_models.core.model import Fitted
from wayvane_models.core.persistence import Saveable
from wayvane_models.core.selection import Choice
from wayvane_models.flow.calibration import Calibration
from wayvane_models.flow.data.frequency import Frequency
from wayvane_models.flow.method import BASELINE, UNTESTED, Method

UNTRAINED = Choice(UNTESTED, BASELINE)


@dataclass(frozen=True)
class FrequencyModel(Fitted):
    """How the hubs of one frequency are forecast."""

    task = "flow"
    method_type = Method

    choice: Choice = UNTRAINED
    methods: dict[str, Method] = field(default_factory=dict)
    calibration: Calibration = field(default_factory=Calibration)
    inputs: tuple[str, ...] | None = None
    """Those that training kept, by their folded names. None if it saw none, and all are used untested."""


@dataclass(frozen=True)
class Model(Saveable):
    """`Model()` needs no training."""

    task = "flow"

    frequencies: dict[str, FrequencyModel] = field(default_factory=dict)

    def of(self, frequency: Frequency) -> FrequencyModel:
        return self.frequencies.get(frequency.name) or FrequencyModel()
