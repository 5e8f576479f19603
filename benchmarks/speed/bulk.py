"""Rows a second in imports, batches and files."""

import tempfile
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import httpx
import numpy as np
import orjson
import pandas as pd
import polars as pl
import sqlalchemy as sa
import xgboost
from benchmarks.commands import timed, wayvane
from benchmarks.speed import stage
from benchmarks.speed.serving import Bench, Row

KEY = ["origin", "destination", "flight_number", "currency", "departure_date", "query_date"]
FLAT = f"""CREATE TABLE flat (origin TEXT, destination TEXT, flight_number TEXT, departure_time TEXT, currency TEXT,
departure_date DATE, query_date DATE, price FLOAT, sold_out BOOLEAN, PRIMARY KEY ({", ".join(KEY)}))"""


def imports(bench: Bench, postgres: str | None) -> Iterator[Row]:
    """`postgres` is a server on which a database may be created."""
    file = bench.folder / "fares.csv"
    stage.million_fares(date.today()).write_csv(file)
    with tempfile.TemporaryDirectory(dir=bench.folder) as home:
        yield _import(file, f"sqlite:///{home}/both.db", home)
        if postgres:
            with stage.database(postgres) as url:
                yield _import(file, url, home)


def _import(file: Path, url: str, home: str) -> Row:
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    with engine.begin() as connection:
        connection.exec_driver_sql(FLAT)

    def with_pandas() -> None:
        rows = pd.read_csv(file, parse_dates=["departure_date", "query_date"])
        rows.to_sql("flat", engine, if_exists="append", index=False)

    theirs, ours = timed(with_pandas), wayvane(home, "import", "fares", file, WAYVANE_DATABASE_URL=url).seconds
    return {"a million fares into": engine.name, "Wayvane s": ours, "pandas s": theirs, "ratio": theirs / ours}


def batches(bench: Bench) -> Iterator[Row]:
    requests = stage.new_requests(bench.home, "delay", 1_000_000)
    rows = np.concatenate(stage.ready_made(bench.home, "delay", requests[:2000], bench.folder / "models-delay"))
    random = np.random.default_rng(0)
    settings = {"objective": "multi:softprob", "num_class": 5, "max_depth": 6, "nthread": 1}
    bare = xgboost.train(settings, xgboost.DMatrix(rows, random.integers(5, size=len(rows))), 200)
    rows = rows[random.integers(len(rows), size=20_000)].astype(np.float32)
    most = len(rows) / timed(lambda: bare.inplace_predict(rows), 3)

    body = orjson.dumps({"items": requests[:5000]})
    with bench.wayvane() as url, httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
        over_http = 5000 / timed(lambda: client.post("/delay/grade/batch", content=body).raise_for_status(), 5)
    pl.DataFrame(requests).write_csv(file := bench.folder / "flights.csv")
    from_file = (
        len(requests)
        / wayvane(bench.home.settings.home, "predict", "delay", file, "-o", bench.folder / "graded.csv").seconds
    )
    for work, ours in (("a batch of 5,000", over_http), ("a file of a million", from_file)):
        yield {"flights in": work, "Wayvane": ours, "bare booster": most, "share": ours / most}
