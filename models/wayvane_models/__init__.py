"""Travel forecasting on tables, with no server and no database.

The tasks are `fares`, `advice`, `delay`, `flow` and `cards`. Each offers the same names: `History`, `train`, `Model`,
a verb that gives a table of predictions, `backtest`, `compare`, `score` and `plot`. `core` and `runtime` are private.
"""
