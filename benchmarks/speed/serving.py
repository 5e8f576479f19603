"""Requests a second: beside the peers, beside the ceiling, and beside long work."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from typing import Any

import httpx
import orjson
import polars as pl
from benchmarks.commands import WAYVANE
from benchmarks.speed import stage
from benchmarks.speed.load import ALL_PEERS, PEERS, Peer, Speed, free_port, load, running

from wayvane.home import Home
from wayvane.tasks import all_tasks

ENDPOINTS = {endpoint.name: endpoint for task in all_tasks() for endpoint in task.endpoints}
ADMIN = {"Authorization": "Bearer benchmark"}
TURNS = 5
Row = dict[str, Any]


@dataclass
class Bench:
    home: Home
    folder: Path
    seconds: int

    @contextmanager
    def wayvane(self) -> Iterator[str]:
        url = f"http://127.0.0.1:{(port := free_port())}"
        with running([*WAYVANE, "serve", "--port", port], f"{url}/ready", None, self.folder / "log"):
            time.sleep(2)  # for its worker to start
            yield url

    def measure(self, url: str, bodies: list[Any], connections: int) -> Speed:
        """After a second of warming up on other bodies."""
        warm = len(bodies) // 5
        load(url, bodies[:warm], connections, 1, self.folder)
        return load(url, bodies[warm:], connections, self.seconds, self.folder)

    def beside_peers(self) -> Iterator[Row]:
        """Each peer is tried with batching and without. The best then takes turns with Wayvane, as timings drift."""
        for name in ("delay", "fares", "advice"):
            requests = stage.new_requests(self.home, name, stage.FLIGHTS + 30_000 * TURNS * self.seconds)
            rows = stage.ready_made(self.home, name, requests[:200], models := self.folder / f"models-{name}")
            tried: dict[int, dict[tuple[Peer, bool], float]] = {32: {}, 1: {}}
            for rival in product(ALL_PEERS, (False, True)):
                with self._peer(*rival, rows, models) as theirs:
                    for connections, speeds in tried.items():
                        speeds[rival] = theirs(connections).per_second
            with self.wayvane() as url:
                ours = self._never_repeating(url + ENDPOINTS[name].path, requests)
                for connections, speeds in tried.items():
                    best, batching = max(speeds, key=speeds.__getitem__)
                    with self._peer(best, batching, rows, models) as theirs:
                        turns = [(ours(connections), theirs(connections)) for _ in range(TURNS)]
                    own, other = sorted(turns, key=lambda turn: turn[0].per_second / turn[1].per_second)[TURNS // 2]
                    yield {
                        "work": f"{name}, {connections} at once",
                        **{peer.name: max(speeds[peer, False], speeds[peer, True]) for peer in ALL_PEERS},
                        "best peer": best.name + ", batching" * batching,
                        "in the median turn": other.per_second,
                        "Wayvane": own.per_second,
                        "ratio": own.per_second / other.per_second,
                        "p99 ms": own.p99_ms,
                        "its p99 ms": other.p99_ms,
                    }

    def _never_repeating(self, url: str, requests: list[Any]) -> Callable[[int], Speed]:
        """Measures a server that has been at work for a while, so that it has arranged every market."""

        def measure(connections: int) -> Speed:
            speed = load(url, requests[: 20_000 * self.seconds], connections, self.seconds, self.folder)
            del requests[: speed.requests + connections + 1]
            return speed

        warm = len(requests) - stage.FLIGHTS
        while len(requests) > warm:
            measure(32)
        return measure

    @contextmanager
    def _peer(self, peer: Peer, batching: bool, rows: list[Any], models: Path) -> Iterator[Callable[[int], Speed]]:
        bodies, words = list(map(peer.body, rows)), [peer.python(self.folder), PEERS / f"on_{peer.name}.py"]
        url = f"http://127.0.0.1:{(port := free_port())}{peer.path}"
        env = os.environ | {"MODELS": str(models), "PORT": str(port), "BATCHING": str(int(batching))}
        env |= {"PYTHONPATH": str(PEERS), "BENTOML_HOME": str(self.folder / "bento"), "OMP_NUM_THREADS": "1"}
        with running(words, url, bodies[0], self.folder / "peer.log", env=env, cwd=models):
            load(url, bodies, 32, 1, self.folder)
            yield lambda connections: load(url, bodies, connections, self.seconds, self.folder)

    def results_page(self) -> Iterator[Row]:
        """Each on one connection, and none asked before."""
        today, advice = date.today(), stage.new_requests(self.home, "advice", 400_000)
        routes = list(dict.fromkeys((each.origin, each.destination) for each in stage.services()))
        months = [
            {"origin": a, "destination": b, "departure_from": str(today), "departure_to": str(today + timedelta(days))}
            for days, (a, b) in product(range(28, 50), routes)
        ]
        pages = [{"items": advice[start : start + 50]} for start in range(50_000, len(advice), 50)]
        with self.wayvane() as url:
            lone = self._never_repeating(f"{url}/fares/advice", advice[:50_000])(1).per_second
            for work, path, bodies in (
                ("advice for 50", "advice/batch", pages),
                ("a month's calendar", "calendar", months),
            ):
                speed = self.measure(f"{url}/fares/{path}", bodies, 1).per_second
                yield {"work": work, "ms": 1000 / speed, "in lone requests for advice": lone / speed}

    def beside_ceiling(self) -> Iterator[Row]:
        count = 30_000 * self.seconds
        work = {name: stage.frontend_requests(name, count) for name in ("fares", "advice")}
        work |= {name: [ENDPOINTS[name].example(date.today())] * 10 for name in ("flow", "cards")}
        empty = f"http://127.0.0.1:{(port := free_port())}"
        ceiling = [sys.executable, Path(__file__).with_name("ceiling.py"), port]
        with self.wayvane() as url, running(ceiling, f"{empty}/docs", None, self.folder / "peer.log"):
            for name, bodies in work.items():
                path = ENDPOINTS[name].path
                load(url + path, bodies[::-1], 32, self.seconds, self.folder)  # a frontend has been asking all day
                ours, most = (self.measure(base + path, bodies, 32) for base in (url, empty))
                yield {
                    "work": name,
                    "Wayvane": ours.per_second,
                    "ceiling": most.per_second,
                    "share": ours.per_second / most.per_second,
                }

    def beside_long_work(self) -> Iterator[Row]:
        requests = stage.new_requests(self.home, "delay", 30_000)
        batch = orjson.dumps({"items": requests[:5000]})
        old = stage.million_fares(date.today()).with_columns(pl.selectors.ends_with("_date").dt.offset_by("-1y"))
        upload, span = old.write_csv(), {"first": old["query_date"].min(), "last": old["query_date"].max()}
        with self.wayvane() as url, httpx.Client(base_url=url, headers=ADMIN, timeout=600, trust_env=False) as client:

            def importing() -> None:
                client.post("/data/fares", content=upload).raise_for_status()
                client.delete("/data/fares", params=span).raise_for_status()

            def p99() -> float:
                return load(f"{url}/delay/grade", requests, 1, self.seconds, self.folder).p99_ms

            idle = min(p99(), p99())
            busy = {
                "a batch of 5,000": _during(
                    lambda: client.post("/delay/grade/batch", content=batch).raise_for_status(), p99
                ),
                "an import of a million": _during(importing, p99),
            }
            job = client.post("/retrain", json={"task": "delay"}).headers["location"]
            time.sleep(3)
            busy["a retraining"] = p99()
            client.post(f"{job}/cancel")
        for work, ms in busy.items():
            yield {"during": work, "p99 ms": ms, "idle p99 ms": idle, "ratio": ms / idle}


def _during(work: Callable[[], object], measure: Callable[[], float]) -> float:
    done = threading.Event()

    def repeat() -> None:
        while not done.is_set():
            work()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        return measure()
    finally:
        done.set()
        thread.join()
