"""Forecasts of fares: `train(FareHistory(quotes), Options())`, then `forecast(model, history, as_of)`."""

from wayvane_models.fares.history import FareHistory
from wayvane_models.fares.tables import forecast
from wayvane_models.fares.training import train

__all__ = ["FareHistory", "forecast", "train"]
