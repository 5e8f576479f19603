"""The calibration of the chance of missing a connection, on pairs of real flights of one carrier through one airport.

python -m benchmarks.connections FLIGHTS.parquet DATE [--model FOLDER]

It trains on the days before DATE. Each pair is judged two hours before the inbound flight is due to leave.
"""

import argparse
from datetime import UTC, date, datetime, timedelta

import polars as pl

from wayvane.cli.output import print_table
from wayvane.tasks.delay.schemas import DelayQuestion
from wayvane_models import delay
from wayvane_models.delay.data.flights import Flights, records_of_frame
from wayvane_models.delay.data.units import to_datetime

KEY = ["flight_date", "carrier", "flight_number", "origin", "destination"]
PAIRS, TRANSFER, LAYOVERS = 20_000, 25, (35, 150)
BINS = [0.02, 0.05, 0.1, 0.2, 0.4]


def pairs_of(flights: pl.DataFrame) -> pl.DataFrame:
    timed = Flights.of(records_of_frame(flights))
    flights = flights.with_columns(due=timed.due, arrives=timed.due + timed.block).drop_nulls(
        ["dep_delay", "arr_delay"]
    )
    ends = {"left_on": ["flight_date", "carrier", "destination"], "right_on": ["flight_date", "carrier", "origin"]}
    pairs = flights.sample(min(PAIRS, len(flights)), seed=0).join(flights, **ends, suffix="_out", coalesce=False)
    pairs = pairs.with_columns(layover=pl.col("due_out") - pl.col("arrives")).filter(
        pl.col("layover").is_between(*LAYOVERS)
    )
    missed = pl.col("arr_delay") + TRANSFER > pl.col("layover") + pl.col("dep_delay_out")
    return pairs.sample(min(PAIRS, len(pairs)), seed=0).with_columns(missed=missed)


def main(file: str, start: date, model: str | None) -> None:
    flights, day = pl.read_parquet(file), pl.col("flight_date")
    trained = delay.Model.load(model) if model else delay.train(delay.History(flights.filter(day < start))).model
    pairs, asked = pairs_of(flights.filter(day >= start)), []
    for pair in pairs.iter_rows(named=True):
        as_of = to_datetime(pair["due"]).replace(tzinfo=UTC) - timedelta(hours=2)
        legs = (DelayQuestion(**{name: str(pair[name + end]) for name in KEY}, as_of=as_of) for end in ("", "_out"))
        asked.append(delay.Connection(*legs, TRANSFER))
    answers = delay.connections(trained, delay.History(flights), asked, datetime.now(UTC))
    stated = [each["miss_probability_if_both_fly"] if isinstance(each, dict) else None for each in answers]
    pairs = pairs.with_columns(stated=pl.Series(stated)).drop_nulls("stated")
    means = pl.len().alias("pairs"), pl.mean("stated"), pl.mean("missed")
    table = pairs.group_by(part=pl.lit(pl.Series(BINS)).search_sorted(pl.col("stated"))).agg(means).sort("stated")
    print_table("Connections whose flights both operated", table.to_dicts() + pairs.select(means).to_dicts())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("start", type=date.fromisoformat)
    parser.add_argument("--model", help="the folder of one that is trained already")
    main(**vars(parser.parse_args()))
