"""A flight's announced departures, as one text: `reported=estimate` for each, oldest first.

`reported` is in seconds since 1970, and `estimate` in minutes since 1970 on the origin's clock.
"""

import polars as pl


def written(reported: pl.Expr, estimate: pl.Expr) -> pl.Expr:
    return pl.concat_str(reported, estimate.dt.epoch("s") // 60, separator="=")


def merged(texts: pl.Expr) -> pl.Expr:
    """Of such texts joined by spaces, the later last. An estimate that is unchanged keeps its first time."""
    return pl.when(texts != "").then(texts).map_elements(_merged, pl.String)


def one_a_row(flights: pl.DataFrame) -> pl.DataFrame:
    """With `estimated_dep` and `reported_at`."""
    rows = flights.with_columns(pl.col("estimates").str.split(" ")).explode("estimates")
    reported, estimate = (pl.col("estimates").str.split("=").list.get(part).cast(pl.Int64) for part in (0, 1))
    reported_at = pl.from_epoch(reported).dt.replace_time_zone("UTC")
    return rows.with_columns(estimated_dep=pl.from_epoch(60 * estimate), reported_at=reported_at)


def _merged(text: str) -> str:
    by_time = {int(reported): estimate for reported, _, estimate in (each.partition("=") for each in text.split())}
    in_order = sorted(by_time.items())
    return " ".join(f"{at}={now}" for n, (at, now) in enumerate(in_order) if not n or now != in_order[n - 1][1])
