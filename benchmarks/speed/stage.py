"""A home with all four tasks trained, and the requests to put to it. Its fares are simulated."""

import os
import random
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from itertools import islice, product
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import polars as pl
import sqlalchemy as sa

from wayvane import demo
from wayvane.home import Home
from wayvane.ingest.importing import import_frame
from wayvane.ingest.kinds import KINDS
from wayvane.serving.service import Service
from wayvane.tasks import all_tasks
from wayvane_models.fares import simulator
from wayvane_models.runtime.boosting import Booster
from wayvane_models.runtime.onnx_model import OnnxModel

FLIGHTS, DAYS = 10_000, 10
Request = dict[str, Any]


def services() -> list[simulator.Service]:
    routes = product([f"A{n:02}" for n in range(25)], [f"B{n:02}" for n in range(40)], range(10))
    return [simulator.Service(a, b, f"CA{n + 1}", "08:00", 400 + n % 900) for n, (a, b, _) in enumerate(routes)]


def million_fares(today: date) -> pl.DataFrame:
    return simulator.simulate_fares(today, DAYS, services(), furthest=DAYS).sort("query_date", maintain_order=True)


def prepare(folder: Path) -> Home:
    """The demo's models, with a million more fares. It is built once a day."""
    os.environ.update(WAYVANE_HOME=str(folder / f"home-{date.today()}"), WAYVANE_ADMIN_KEY="benchmark")
    os.environ.pop("WAYVANE_DATABASE_URL", None)
    home = Home()
    demo.prepare(home)
    if not demo_copy(home.settings.home).exists():
        home.database.close()
        shutil.copytree(home.settings.home, demo_copy(home.settings.home), dirs_exist_ok=True)
        import_frame(home, KINDS["fares"], million_fares(date.today()), simulated=True)
    return home


@contextmanager
def database(postgres: str | None) -> Iterator[str | None]:
    """The address of a new database on that server. None stands for the embedded one."""
    if not postgres:
        yield None
        return
    server, name = sa.create_engine(postgres, isolation_level="AUTOCOMMIT"), f"benchmark_{os.getpid()}"
    with server.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield server.url.set(database=name).render_as_string(hide_password=False)
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


def demo_copy(home: Path) -> Path:
    """The home as it was before the million fares."""
    return home.with_name(f"{home.name}-demo")


def flight_of(service: simulator.Service) -> Request:
    return {"origin": service.origin, "destination": service.destination, "flight_number": service.flight_number}


def new_requests(home: Home, endpoint: str, count: int) -> list[Request]:
    """No two are alike."""
    if endpoint == "delay":
        _, last = home.observations.span("flights")
        flights = home.observations.read("flights", last - timedelta(6)).sample(fraction=1, shuffle=True, seed=0)
        rows = flights.select(
            "carrier", "flight_number", "origin", "destination", pl.col("flight_date").cast(pl.String)
        )
        asked = product(range(120, 999), rows.to_dicts())
        return [row | {"lead_minutes": lead} for lead, row in islice(asked, count)]
    return list(islice(_fare_requests(endpoint), count))


def _fare_requests(endpoint: str) -> Iterator[Request]:
    flights, today = services(), date.today()
    random.Random(0).shuffle(flights)
    for turn, flight in product(range(100), flights):
        if endpoint == "fares":  # horizons of 7 days and more all give the default 28 values
            yield flight_of(flight) | {"horizon_days": 7 + turn % 8, "as_of": str(today - timedelta(turn // 8))}
        else:
            yield flight_of(flight) | {"departure_date": str(today + timedelta(8)), "price": flight.usual_price + turn}


def frontend_requests(endpoint: str, count: int) -> list[Request]:
    """The nth most popular flight is asked for 1/n as often as the first."""
    trip = {"departure_date": str(date.today() + timedelta(8))} if endpoint == "advice" else {}
    chosen = random.Random(0).choices(services(), [1 / rank for rank in range(1, FLIGHTS + 1)], k=count)
    return [flight_of(flight) | trip for flight in chosen]


def ready_made(home: Home, name: str, requests: list[Request], folder: Path) -> list[list[list[float]]]:
    """Each request's rows of features, as Wayvane gives them to its models, which are saved in the folder."""
    task, endpoint = next((task, each) for task in all_tasks() for each in task.endpoints if each.name == name)
    live, matrices = Service(home, [task]).live[task.name], []
    with (
        mock.patch.object(Booster, "predict", autospec=True, side_effect=Booster.predict) as trees,
        mock.patch.object(OnnxModel, "predict", autospec=True, side_effect=OnnxModel.predict) as networks,
    ):
        for request in requests:
            for spy in (trees, networks):
                spy.reset_mock()
            live.answer(endpoint, [endpoint.question(**request)], home.settings.now())
            if calls := [call.args for call in trees.call_args_list + networks.call_args_list]:
                matrices.append(calls[0][1])
                models = [model for model, matrix, *_ in calls if matrix.shape == calls[0][1].shape]
    folder.mkdir(exist_ok=True)
    for number, model in enumerate(models):
        (folder / f"{number}.{'json' if isinstance(model, Booster) else 'onnx'}").write_bytes(model.raw)
    width = matrices[-1].shape[1]
    return [np.nan_to_num(each).astype(float).round(4).tolist() for each in matrices if each.shape[1] == width]
