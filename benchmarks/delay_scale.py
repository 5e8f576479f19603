"""Training delays on millions of simulated flights, on one machine and on Spark: python -m benchmarks.delay_scale"""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any
from unittest import mock

import polars as pl
from benchmarks.commands import wayvane
from benchmarks.simulated_flights import months, write_bts_files
from platformdirs import user_cache_path

from wayvane.cli.output import print_table
from wayvane_models.delay import History
from wayvane_models.delay.data.cases import Stage
from wayvane_models.delay.data.counts import FOLDS
from wayvane_models.delay.method import Fit
from wayvane_models.delay.methods import random_forest, xgboost
from wayvane_models.delay.training import Trainer
from wayvane_models.engine import Engine
from wayvane_models.spark import Spark
from wayvane_models.training import Options

Row = dict[str, Any]


def training(args: argparse.Namespace, millions: int, *words: str) -> Row:
    files = write_bts_files(args.folder / f"flights-{millions}", millions * 1_000_000)
    with tempfile.TemporaryDirectory(dir=args.folder) as home:
        run = wayvane(home, "train", "delay", "--data", files, *words)
        manifest = json.loads(next(Path(home).rglob("manifest.json")).read_text())
    skills = {row["lead"]: row["skill"] for row in manifest["report"][0]["rows"] if row["method"] == "xgboost"}
    return {"million flights": millions, "with": " ".join(words), "seconds": run.seconds, "GB": run.gigabytes} | skills


def _tuned_near_departure(fit: Fit) -> object:
    return xgboost.tuned("xgboost", Stage.HOURS, fit.samples[Stage.HOURS].thinned(100_000), fit)


def tuning(args: argparse.Namespace) -> Iterator[Row]:
    """The same searches on one core and on the cluster, whose start is not timed."""
    flights = pl.concat(rows for _, rows in months(500_000, date(2025, 12, 31)))
    history, settings = History(flights), {"iterations": args.iterations}
    searches = {"random-forest": (random_forest.tuned, 2), "xgboost": (_tuned_near_departure, 5)}

    def measured(on: AbstractContextManager[Engine]) -> Iterator[tuple[float, Any]]:
        with on as engine:
            time.sleep(5)  # for every executor to join
            for search, sample in searches.values():
                fit = Trainer(history, Options(settings=settings | {"sample": sample})).fit_for(range(FOLDS))
                fit = replace(fit, engine=engine, tuner=replace(fit.tuner, engine=engine))
                began = time.perf_counter()
                found = search(fit)
                yield time.perf_counter() - began, found

    with mock.patch.dict(os.environ, OMP_NUM_THREADS="1"):
        alone = list(measured(nullcontext(Engine())))
    together, fits = list(measured(Spark.connect(args.master))), 10 * (args.iterations + 1)
    for method, (one, ours), (many, theirs) in zip(searches, alone, together, strict=True):
        times = {"seconds a fit": one / fits, "one core": one, "Spark": many, "less time": 1 - many / one}
        yield {"method": method, "fits": fits} | times | {"same result": ours == theirs}


PARTS = {
    "sizes": lambda args: (training(args, millions) for millions in args.millions),
    "sample": lambda args: [training(args, args.millions[0], "--set", "sample=3")],
    "spark": lambda args: (
        training(args, each, "--engine", "spark", "--master", args.master) for each in args.millions[::2]
    ),
    "tuning": tuning,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--millions", nargs="+", type=int, default=[5, 10, 20, 50], help="Spark gets every other")
    parser.add_argument("--master", default="local-cluster[2,1,1024]")
    parser.add_argument("--iterations", type=int, default=4, help="of each search, with a population of 10")
    parser.add_argument("--folder", type=Path, default=user_cache_path("wayvane") / "benchmark", help="for the files")
    args = parser.parse_args()
    for name in args.only:
        print_table(f"Simulated flights: {name}", list(PARTS[name](args)))
