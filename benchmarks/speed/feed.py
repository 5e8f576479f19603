"""A live feed of 50-row imports into large homes of simulated rows, and the predictions beside it."""

import itertools
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import polars as pl
import psutil
from benchmarks.commands import WAYVANE, environment, timed
from benchmarks.simulated_flights import months
from benchmarks.speed import stage
from benchmarks.speed.load import free_port, load, running
from benchmarks.speed.serving import ADMIN, ENDPOINTS, Bench, Row

from wayvane.home import Home
from wayvane.ingest.importing import import_frame
from wayvane.ingest.kinds import KINDS
from wayvane.serving.service import Service
from wayvane.settings import Settings
from wayvane.tasks import task_named
from wayvane.watching.schemas import WatchRequest
from wayvane.watching.watcher import Watcher

RATE, ROWS = 50, 50
FLIGHTS, HUBS, WATCHES = 200_000, 5000, 100_000
WATCHES_IN_FEED, NEWS_OF_FLIGHTS = 10_000, 38_000
TODAY = date.today()


class Scene(NamedTuple):
    kind: str
    endpoint: str
    stored: Callable[[], Iterator[pl.DataFrame]]
    news: Callable[[], pl.DataFrame]
    """Each run of `ROWS` is one import."""
    requests: Callable[[Home], list[Any]]
    extras: Callable[[Home], object]
    """Stores what else is in use: watches, forecasts or inputs."""


def quotes(days_ago: int) -> pl.DataFrame:
    """Ten departures of each flight, with ten flights on each route. A search gives 50 rows of one route."""
    row, seen = pl.int_range(FLIGHTS * 10), TODAY - timedelta(days_ago)
    route = row // 100
    return pl.select(
        origin=pl.format("A{}", route // 100),
        destination=pl.format("B{}", route % 100),
        flight_number=pl.format("CA{}", row % 10 + 1),
        departure_date=pl.lit(TODAY) + pl.duration(days=row // 10 % 10 + 1),
        query_date=seen,
        price=400 + (row + days_ago * FLIGHTS).hash() % 9 * 50,
        currency=pl.lit("CNY"),
        seller=pl.format("Seller {}", row % 10 % 3),
        stops=row % 10 // 8,
        bags=row % 2,
    )


def trips(count: int) -> pl.DataFrame:
    return (
        quotes(0).sample(count, seed=0, shuffle=True).select("origin", "destination", "flight_number", "departure_date")
    )


def counts(days_ago: range) -> pl.DataFrame:
    days = pl.DataFrame(
        {"timestamp": [datetime.combine(TODAY - timedelta(back), datetime.min.time()) for back in days_ago]}
    )
    rows = days.join(pl.select(hub=pl.format("Hub {}", pl.int_range(HUBS))), how="cross")
    return rows.with_columns(
        passengers=1000 + 50 * pl.col("timestamp").dt.weekday() + pl.int_range(pl.len()).hash() % 99
    )


def us_flights() -> pl.DataFrame:
    return pl.concat(flights for _, flights in months(540_000, TODAY - timedelta(2))).sort("flight_date", "sched_dep")


def before_the_last_flights() -> pl.DataFrame:
    """Those whose news the feed will bring are only scheduled."""
    has_news = pl.int_range(pl.len()) < pl.len() - NEWS_OF_FLIGHTS
    return us_flights().with_columns(pl.when(has_news).then(pl.col("dep_delay", "arr_delay", "cancelled")))


def weather_forecasts() -> pl.DataFrame:
    """For every airport and hour of the last ten days, each issued the day before."""
    hours = pl.datetime_range(TODAY - timedelta(10), TODAY, "1h", time_zone="UTC", eager=True).alias("time")
    rows = us_flights().select(airport=pl.col("origin").unique()).join(hours.to_frame(), how="cross")
    wind = pl.int_range(pl.len()).hash() % 30
    return rows.with_columns(issued=pl.col("time") - timedelta(1), wind_kt=wind, precip_mm=wind // 25)


def inputs() -> pl.DataFrame:
    """One for every tenth hub, known a month ahead."""
    rows = counts(range(200, -31, -1)).filter(pl.col("hub").str.ends_with("0"))
    return rows.select("hub", "timestamp", name=pl.lit("gale"), value=(pl.col("passengers") % 12 == 0).cast(pl.Float64))


def add_watches(home: Home, trips: Iterable[dict[str, Any]]) -> None:
    for trip in trips:
        request, route = WatchRequest(**trip, max_price=500), f'["{trip["origin"]}","{trip["destination"]}"]'
        home.watches.add(route, request.model_dump_json(exclude_defaults=True), request.expiry(), has_waited=False)


def shuffled(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.sort((pl.int_range(pl.len()) // ROWS).hash(), maintain_order=True)


SCENES = {
    "10 million quotes of 200,000 flights": Scene(
        "fares",
        "fares",
        lambda: map(quotes, range(5, 0, -1)),
        lambda: shuffled(quotes(0)),
        lambda home: trips(30_000).cast(pl.String).to_dicts(),
        lambda home: add_watches(home, trips(WATCHES_IN_FEED).to_dicts()),
    ),
    "540,000 flights": Scene(
        "flights",
        "delay",
        lambda: iter([before_the_last_flights()]),
        lambda: us_flights().tail(NEWS_OF_FLIGHTS),
        lambda home: stage.new_requests(home, "delay", 60_000),
        lambda home: import_frame(home, KINDS["weather-forecasts"], weather_forecasts(), simulated=True),
    ),
    "5,000 daily hubs": Scene(
        "flow",
        "flow",
        lambda: iter([counts(range(200, 12, -1))]),
        lambda: counts(range(12, 0, -1)),
        lambda home: [{"hub": f"Hub {number}", "horizon": 7} for number in range(HUBS)],
        lambda home: import_frame(home, KINDS["flow-inputs"], inputs(), simulated=True),
    ),
}


def live_feeds(bench: Bench, postgres: str | None) -> Iterator[Row]:
    for name, scene in SCENES.items():
        with tempfile.TemporaryDirectory(dir=bench.folder) as folder, stage.database(postgres) as url:
            settings = {"WAYVANE_DATABASE_URL": url} if url else {}
            with _home_with_models(bench, Path(folder), url) as home:
                for rows in scene.stored():
                    import_frame(home, KINDS[scene.kind], rows, simulated=True)
                scene.extras(home)
                requests = scene.requests(home)
            yield {"home": name} | _fed(bench, scene, requests, environment(folder, **settings))


def _home_with_models(bench: Bench, folder: Path, url: str | None) -> Home:
    home, trained = Home(Settings(home=folder, database_url=url)), bench.home.registry
    for task in ("fares", "delay", "flow"):
        home.registry.publish(*trained.load(task, trained.live(task), task_named(task).load), time.time())
    return home


def _fed(bench: Bench, scene: Scene, requests: list[Any], env: dict[str, str]) -> Row:
    seconds = 3 * bench.seconds
    bodies = [rows.write_csv() for rows in itertools.islice(scene.news().iter_slices(ROWS), RATE * seconds + 1)]
    url, began = f"http://127.0.0.1:{(port := free_port())}", time.perf_counter()
    with (
        running(
            [*WAYVANE, "serve", "--port", port, "--no-jobs"], f"{url}/ready", None, bench.folder / "log", env=env
        ) as server,
        httpx.Client(base_url=url, headers=ADMIN, timeout=60, trust_env=False) as client,
        ThreadPoolExecutor(RATE + 1) as threads,
    ):
        ready, path = time.perf_counter() - began, url + ENDPOINTS[scene.endpoint].path

        def post(number: int, due: float) -> tuple[float, bool]:
            """An import is visible once it is answered."""
            time.sleep(max(due - time.perf_counter(), 0))
            is_taken = client.post(f"/data/{scene.kind}", content=bodies[number]).is_success
            return time.perf_counter() - due, is_taken

        while psutil.Process(server.pid).cpu_percent(1) > 50:  # a server that has just started checks every watch
            pass
        post(-1, 0)
        idle = bench.measure(path, requests, 1)
        busy, start = threads.submit(load, path, requests[::-1], 1, seconds, bench.folder), time.perf_counter()
        waits, taken = zip(*threads.map(lambda n: post(n, start + n / RATE), range(len(bodies) - 1)), strict=True)
        return {
            "s until ready": ready,
            "resident GB": psutil.Process(server.pid).memory_info().rss / 1e9,
            "peak GB": _peak_gigabytes(server.pid),
            "refused": taken.count(False),
            "median s until visible": statistics.median(waits),
            "longest": max(waits),
            "p99 ms": busy.result().p99_ms,
            "idle p99 ms": idle.p99_ms,
        }


def _peak_gigabytes(pid: int) -> float | None:
    """Where the system keeps it."""
    status = Path(f"/proc/{pid}/status")
    return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9 if status.exists() else None


def watches(bench: Bench) -> Iterator[Row]:
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder, _home_with_models(bench, Path(folder), None) as home:
        import_frame(home, KINDS["fares"], stage.million_fares(TODAY), simulated=True)
        watcher = Watcher(Service(home, [task_named("fares")]))
        flights = zip(range(WATCHES), itertools.cycle(map(stage.flight_of, stage.services())))
        add_watches(home, (each | {"departure_date": TODAY + timedelta(2 + n * 8 // WATCHES)} for n, each in flights))
        yield {
            "watches": WATCHES,
            "s to check all": timed(watcher.check),
            "alerts": len(home.watches.alerts_after(0, 10**6)),
        }
