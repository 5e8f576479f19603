"""Forecasts of fares: `train(FareHistory(quotes), Options())`, then `forecast(model, history, as_of)`."""

from wayvane_models.fares.data.history import FareHistory
from wayvane_models.fares.predict import forecast
from wayvane_models.fares.training import train

__all__ = ["FareHistory", "forecast", "train"]
