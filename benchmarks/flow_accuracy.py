"""Forecasts of hubs and of their sums on a Parquet file of `flow`, trained once and tested on what followed.

python -m benchmarks.flow_accuracy FILE [--inputs FILE] [--horizon STEPS] [--origins N] [--hubs N] [--every week]
"""

import argparse
from datetime import datetime

import polars as pl

from wayvane.cli.output import print_table
from wayvane_models import flow
from wayvane_models.training import Options

PERIODS = {"hour": "1h", "day": "1d", "week": "1w", "month": "1mo", "year": "1y"}
TOTAL = "All hubs"


def scores(name: str, forecasts: pl.DataFrame, naive: pl.DataFrame, actual: pl.DataFrame) -> dict[str, object]:
    rows = forecasts.join(
        naive.select("hub", "timestamp", "origin", naive="passengers"), on=["hub", "timestamp", "origin"]
    )
    rows, truth = rows.join(actual.drop_nulls(), on=["hub", "timestamp"]), pl.col("actual")
    error = (pl.col("passengers") - truth).abs().sum()
    return {"of": name} | rows.select(
        pl.len().alias("forecasts"),
        (error / truth.sum()).alias("WAPE"),
        (error / (pl.col("naive") - truth).abs().sum()).alias("vs seasonal naive"),
        truth.is_between("low_80", "high_80").mean().alias("in 80%"),
    ).row(0, named=True)


def main(file: str, inputs: str | None, horizon: int, origins: int, hubs: int, every: flow.Every | None) -> None:
    """Of the largest hubs that have every step of the test, whose origins are a horizon apart."""
    counts = pl.read_parquet(file).cast({"timestamp": pl.Datetime("us")}).drop_nulls("passengers")
    steps = counts["timestamp"].unique().sort().tail(horizon * origins + 1)
    recent = counts.filter(pl.col("timestamp") >= steps[0]).group_by("hub").agg(pl.sum("passengers"), pl.len())
    names = recent.filter(pl.col("len") == len(steps)).top_k(hubs, by="passengers")["hub"].to_list()
    counts = counts.filter(pl.col("hub").is_in(names))
    history = flow.History(counts, pl.read_parquet(inputs) if inputs else None)
    model = flow.train(history.until(steps[0]), Options(settings={"chronos": "off"})).model

    def forecasts(method: str | None, every: flow.Every | None) -> pl.DataFrame:
        def made_at(origin: datetime) -> pl.DataFrame:
            table = flow.forecast(model, history, horizon, as_of=origin, method=method, every=every, total=TOTAL)
            return (table.filter("whole") if every else table).with_columns(origin=origin)

        return pl.concat(map(made_at, steps[:-1:horizon]))

    actual = counts.select("hub", "timestamp", actual=pl.col("passengers").cast(pl.Float64))
    actual, rows = pl.concat([actual, actual.with_columns(hub=pl.lit(TOTAL))]), []
    for period in dict.fromkeys([None, every]):
        times = pl.col("timestamp").dt.truncate(PERIODS[period]) if period else "timestamp"
        sums, ours, naive = (
            actual.group_by("hub", times).sum(),
            forecasts(None, period),
            forecasts("seasonal-naive", period),
        )
        for name, is_total in (("each hub", False), ("their sum", True))[: len(names)]:
            chosen = ours.filter((pl.col("hub") == TOTAL) == is_total)
            rows.append(scores(f"{name}, by {period or 'step'}", chosen, naive, sums))
    print_table(f"{len(names)} hubs, {origins} origins of {horizon} steps", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--inputs")
    parser.add_argument("--horizon", type=int, default=28)
    parser.add_argument("--origins", type=int, default=12)
    parser.add_argument("--hubs", type=int, default=8)
    parser.add_argument("--every", choices=PERIODS)
    main(**vars(parser.parse_args()))
