"""Flights and weather, arranged to be asked what was known at any moment."""
