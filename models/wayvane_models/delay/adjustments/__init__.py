"""What moves any method's curves, where it is known: weather forecasts, the calendar and announced times."""
