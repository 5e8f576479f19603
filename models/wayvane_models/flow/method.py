"""What a way of forecasting a hub provides."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

from wayvane_models.core import method
from wayvane_models.flow.data.frequency import Floats, Frequency
from wayvane_models.flow.data.series import Series
from wayvane_models.training import Options

if TYPE_CHECKING:
    from wayvane_models.flow.forecaster import Forecaster

BASELINE, UNTESTED, BLEND = "seasonal-naive", "gaussian-process", "blend"
SETTINGS = ("chronos", "weight_decay")
"""`chronos` is a folder or a name on Hugging Face to load Chronos-2 from, or `off`. `weight_decay` is grey-bp's."""


class NotCovered(Exception):
    """A method cannot forecast this series, though another can."""


class Method(method.Method):
    needs_training = False
    reads_unbroken: ClassVar[bool] = True
    """Whether it forecasts `hub.unbroken`, and so has the inputs' effects added afterwards."""

    @classmethod
    def is_tried(cls, frequency: Frequency, options: Options) -> bool:
        return cls.is_baseline or cls.always_tried or cls.name in options.methods

    @classmethod
    def fit(cls, hubs: Sequence[Series], options: Options) -> Self:
        """To the hubs of one frequency, whose breaks are already taken out. It may raise `NotCovered`."""
        return cls()

    @abstractmethod
    def forecast(self, hub: "Forecaster") -> Floats:
        """The `hub.horizon` steps after `hub.series`, or `NotCovered`. `hub.unbroken` lacks the series' breaks."""

    def diagnostics(self, series: Series) -> tuple[dict[str, Any] | None, list[str]]:
        """What the method has to say about its own fit: figures, and warnings."""
        return None, []
