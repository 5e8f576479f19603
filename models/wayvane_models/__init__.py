"""Travel forecasting on tables, with no server and no database. Each task is a subpackage."""
