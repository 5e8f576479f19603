"""Buy or wait: optimal stopping on the features of the fare forecasts."""

from wayvane_models.advice.adviser import train
from wayvane_models.advice.tables import advise

__all__ = ["advise", "train"]
