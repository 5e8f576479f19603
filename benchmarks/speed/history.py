"""Starting, requests and every command, as the stored history grows."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import polars as pl
from benchmarks.commands import WAYVANE, environment, timed, wayvane
from benchmarks.simulated_flights import months
from benchmarks.speed import stage
from benchmarks.speed.load import free_port, running
from benchmarks.speed.serving import ADMIN, ENDPOINTS, Bench, Row

from wayvane.home import Home
from wayvane.ingest.importing import import_frame
from wayvane.ingest.kinds import KINDS
from wayvane.settings import Settings

PAGES = ("/health", "/metrics", "/data", "/models", "/openapi.json", "/")


def as_history_grows(bench: Bench) -> Iterator[Row]:
    usual = bench.home.settings.home
    homes = {
        "the demo": stage.demo_copy(usual),
        "a million recent fares": usual,
        "and ten times the history": _grown(usual, "tenfold", _add_old_rows),
        "the demo, and 540,000 recent flights": _grown(stage.demo_copy(usual), "flights", _add_recent_flights),
    }
    for name, each in ENDPOINTS.items():  # so that nothing is compiled on the clock
        pl.DataFrame([each.example(date.today())]).write_ndjson(asked := bench.folder / "asked.jsonl")
        wayvane(usual, "predict", name, asked, "-o", bench.folder / "answered.csv")
    columns = {name: dict(_server(bench, home)) | dict(_commands(bench, home)) for name, home in homes.items()}
    for what in columns["a million recent fares"]:
        yield {"what": what} | {name: column.get(what) for name, column in columns.items()}


def _grown(start: Path, name: str, add: Callable[[Home], None]) -> Path:
    if not (larger := start.with_name(f"{start.name}-{name}")).exists():
        draft = shutil.copytree(start, larger.with_suffix(".draft"), dirs_exist_ok=True)
        with Home(Settings(home=draft)) as home:
            add(home)
        draft.rename(larger)
    return larger


def _add_old_rows(home: Home) -> None:
    """9 million fares and 3 million flights, older than any request needs."""
    for back in range(9):
        import_frame(
            home, KINDS["fares"], stage.million_fares(date.today() - timedelta(100 + 10 * back)), simulated=True
        )
    for _, flights in months(3_000_000, home.observations.span("flights")[0] - timedelta(2)):
        import_frame(home, KINDS["flights"], flights, simulated=True)


def _add_recent_flights(home: Home) -> None:
    for _, flights in months(540_000, date.today() - timedelta(2)):
        import_frame(home, KINDS["flights"], flights, simulated=True)


def _server(bench: Bench, home: Path) -> Iterator[tuple[str, float]]:
    url, began = f"http://127.0.0.1:{(port := free_port())}", time.perf_counter()
    words, env = [*WAYVANE, "serve", "--port", port, "--no-jobs"], environment(home)
    with (
        running(words, f"{url}/ready", None, bench.folder / "log", env=env) as server,
        Home(Settings(home=home)) as stored,
        httpx.Client(base_url=url, headers=ADMIN, timeout=60, trust_env=False) as client,
    ):
        yield "s until ready", time.perf_counter() - began

        def ms(method: str, path: str, body: Any = None) -> float:
            return 1000 * timed(lambda: client.request(method, path, json=body).raise_for_status())

        for each in ENDPOINTS.values():
            yield f"ms for the first {each.path}", ms("POST", each.path, each.example(date.today()))
        time.sleep(4)
        yield "MB resident", int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.pid)])) // 1024
        for path in PAGES:
            yield f"ms for the first {path}", ms("GET", path)
        yield "ms for /data again", ms("GET", "/data")
        for name in ("delay",) if "demo" in home.name else ("delay", "fares", "advice"):
            requests, path = stage.new_requests(stored, name, 20_000 * bench.seconds), ENDPOINTS[name].path
            yield f"ms for 1,000 in {path}/batch", ms("POST", f"{path}/batch", {"items": requests[-1000:]})
            yield f"{path} a second", bench.measure(url + path, requests[:-1000], 32).per_second


def _commands(bench: Bench, home: Path) -> Iterator[tuple[str, float]]:
    with tempfile.TemporaryDirectory(dir=bench.folder) as scratch:
        run, asked, out = partial(wayvane, home), Path(scratch, "asked.jsonl"), Path(scratch, "out.parquet")
        for words in (["--help"], ["models"], ["jobs"], ["data"]):
            yield f"s for {words[0]}", run(*words).seconds
        for name, each in ENDPOINTS.items():
            pl.DataFrame([each.example(date.today())]).write_ndjson(asked)
            yield f"s for predict {name}, one row", run("predict", name, asked, "-o", out).seconds
        yield "s for export fares, one day", run("export", "fares", "-o", out, "--first", date.today()).seconds
        yield "s for import fares, that day again", run("import", "fares", out).seconds
        yield "s for export fares, all", run("export", "fares", "-o", out).seconds
        yield "s for backup", run("backup", Path(scratch, "backup.zip")).seconds
