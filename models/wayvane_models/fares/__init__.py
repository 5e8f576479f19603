"""Forecasts of fares."""
