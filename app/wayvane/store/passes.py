"""An hour that summer time repeats keeps the count of each pass, as JSON by its offset from UTC in minutes."""

import json

import polars as pl

MAX_SHIFT = 60


def with_stored_passes(both: pl.DataFrame) -> pl.DataFrame:
    """Of rows beside those stored for their keys. A pass replaces its own stored count, and joins the other's."""
    is_split = pl.col("passes stored").is_not_null()
    rows = both.filter(is_split).to_dicts()
    for row in rows:
        stored = json.loads(row["passes stored"])
        if row["passes"]:
            given = json.loads(row["passes"])
            near = {key: n for key, n in stored.items() if all(abs(int(key) - int(own)) <= MAX_SHIFT for own in given)}
            passes = near | given
            row |= {"passengers": sum(passes.values()), "passes": json.dumps(passes)}
        if row["passengers"] == row["passengers stored"] and (not row["passes"] or json.loads(row["passes"]) == stored):
            row["passes"] = row["passes stored"]
    return pl.concat([both.filter(~is_split), pl.DataFrame(rows, both.schema)]) if rows else both
