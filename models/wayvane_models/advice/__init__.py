"""Buy or wait: optimal stopping on the features of the fare forecasts."""

from wayvane_models.advice.predict import advise
from wayvane_models.advice.training import train

__all__ = ["advise", "train"]
