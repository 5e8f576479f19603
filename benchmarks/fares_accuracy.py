"""Fare forecasts and advice on a file of real quotes.

    python -m benchmarks.fares_accuracy FILE [--start DATE]

Without --start: the backtest of every method. With it: the default methods, trained on the quotes up to that day and
tested on the later ones, which have then had no part in calibrating bands or in choosing a method or a margin.
"""

import argparse
import resource
import time
from datetime import date
from pathlib import Path

import polars as pl

from wayvane.cli.output import print_table, progress_bars
from wayvane.tasks.fares import models
from wayvane_models.advice import report as advice
from wayvane_models.advice.episodes import Waits
from wayvane_models.fares import report as scoring
from wayvane_models.fares.data.cases import sample_cases
from wayvane_models.fares.data.history import FareHistory
from wayvane_models.fares.data.keys import day_number
from wayvane_models.training import Options, Table


def after_training(fares: pl.DataFrame, start: date, options: Options) -> list[Table]:
    began = time.perf_counter()
    trained = models.train(FareHistory(fares.filter(pl.col("query_date") <= start)), options).model
    own, spawned = (resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(f"Trained in {time.perf_counter() - began:.0f} s and at most {(own + spawned) / 2**20:.1f} GB.")

    history = FareHistory(fares)
    period = history.quotes, day_number(start), history.days[-1]
    cases, waits = sample_cases(*period, most=400_000), Waits.sample(*period, most=400_000)
    cases = cases[cases.ahead <= 7]
    forecasts = {name: trained.forecasts.forecast(cases, name) for name in trained.forecasts.methods}
    tables = [scoring.beside_unchanged(f"{len(cases):,} forecasts, 1 to 7 days ahead", cases, forecasts)]
    for method, thresholds in trained.advice.thresholds.items():
        outlook = trained.advice.method(method).outlook(waits.choices)
        waiting = {name: threshold.waits(outlook) for name, threshold in thresholds.items()}
        records = {f"{name} caution": advice.record_of(waits, each) for name, each in waiting.items()}
        tables.append(advice.beside_fixed_days(f"{len(waits.choices):,} travellers", waits, records))
        tables.append(advice.calibration(waits, outlook, waiting["normal"]))
    return tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, help="Parquet or CSV, in the columns of `wayvane import fares`")
    parser.add_argument("--start", type=date.fromisoformat)
    args = parser.parse_args()
    fares = (
        pl.read_parquet(args.file) if args.file.suffix == ".parquet" else pl.read_csv(args.file, try_parse_dates=True)
    )
    with progress_bars() as progress:
        options = Options(progress=progress)
        tables = (
            after_training(fares, args.start, options) if args.start else models.compare(FareHistory(fares), options)
        )
    for table in tables:
        print_table(table.title, table.rows)


if __name__ == "__main__":
    main()
