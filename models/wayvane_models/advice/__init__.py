"""Buy or wait: optimal stopping on the features of the fare forecasts."""
