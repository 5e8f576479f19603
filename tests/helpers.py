"""Wayvane as its users reach it, in a throw-away home."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from datetime import date
from functools import cached_property
from pathlib import Path

import httpx
import polars as pl
import pytest
from typer.testing import CliRunner

from wayvane.cli import app
from wayvane.home import Home
from wayvane.ingest.importing import import_files, import_frame
from wayvane.ingest.kinds import KINDS
from wayvane.ingest.options import ImportOptions
from wayvane.settings import Settings
from wayvane.store.tables import SHAPES
from wayvane.tasks import task_named
from wayvane.training import pipeline

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
TODAY = date(2026, 11, 6)
"""Of the simulated fares."""
KEY = "the-admin-key"
ADMIN = {"Authorization": f"Bearer {KEY}"}

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the real data is not beside the repository")
needs_registries = pytest.mark.skipif(
    not os.environ.get("TEST_WITH_REGISTRIES"), reason="it downloads from PyPI or npm"
)


def until(condition, seconds=120):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return value


def free_port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()[1]


class Installation:
    def __init__(self, folder, **settings):
        self.folder = folder
        self.settings = {"home": folder / "home", "admin_key": KEY, "timezone": "UTC"} | settings

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if "home" in vars(self):
            self.home.database.close()

    @cached_property
    def home(self):
        return Home(Settings(**self.settings))

    def env(self, **settings):
        given = {name: value for name, value in (self.settings | settings).items() if value is not None}
        return os.environ | {f"WAYVANE_{name.upper()}": str(value) for name, value in given.items()}

    def store(self, kind, frame):
        return import_frame(self.home, KINDS[kind], frame)

    def load(self, kind, content, name="file.csv", **options):
        """Import a file with this text or these bytes."""
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return import_files(self.home, KINDS[kind], [(name, path)], ImportOptions(**options))

    def train(self, task, **options):
        return pipeline.train(self.home, task_named(task), pipeline.Request(**options))

    def run(self, *words, check=True, **options):
        """A command, in a process of its own."""
        command = [sys.executable, "-m", "wayvane", *map(str, words)]
        done = subprocess.run(command, env=self.env(), cwd=self.folder, capture_output=True, text=True, **options)
        assert not check or done.returncode == 0, done.stderr
        return done

    def call(self, *words):
        """What a command prints, when it runs in this process."""
        done = CliRunner().invoke(app, list(map(str, words)), env=self.env(), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    @contextmanager
    def started(self, *words, **settings):
        """A command in the background. It writes to `log`."""
        with self.log.open("ab") as log:
            command = [sys.executable, "-m", "wayvane", *map(str, words)]
            process = subprocess.Popen(command, env=self.env(**settings), cwd=self.folder, stdout=log, stderr=log)
        try:
            yield process
        finally:
            process.terminate()
            process.wait(60)

    @property
    def log(self):
        return self.folder / "log"

    @contextmanager
    def serving(self, *words, command="serve", **settings):
        """A client of a real server, whose process is `client.process`."""
        port = free_port()
        with (
            self.started(command, "--port", port, *words, **settings) as process,
            httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client,
        ):

            def answers():
                assert process.poll() is None, self.log.read_text()[-3000:]
                with suppress(httpx.TransportError):
                    return client.get("/health")

            until(answers, 600)
            client.process = process
            yield client


def quotes(*rows, **shared):
    """A fares table. Each row is a dict of what differs from one usual quote."""
    usual = {"origin": "PEK", "destination": "SHA", "airline": "CA", "flight_number": "1831", "currency": "CNY"}
    usual |= {"departure_date": "2026-11-10", "query_date": "2026-11-06", "price": 900}
    return pl.DataFrame([usual | shared | row for row in rows or [{}]], infer_schema_length=None, strict=False)


def many_quotes(count):
    """Distinct quotes, 100 to a flight."""
    number = pl.int_range(count)
    return (
        quotes()
        .drop("flight_number", "query_date")
        .join(
            pl.select(
                flight_number=number // 100 + 1, query_date=pl.date(2026, 11, 6) - pl.duration(days=number % 100)
            ),
            how="cross",
        )
    )


def without_stamp(answer):
    return {name: value for name, value in answer.items() if name != "model"}


def assert_tallies_are_right(home):
    for kind, shape in SHAPES.items():
        when, rows = pl.col(shape.when), home.observations.read(kind).cast({pl.Categorical: pl.String})
        counted = rows.group_by(shape.group).agg(pl.len(), first=when.min(), last=when.max()).sort(shape.group)
        assert home.observations.summary(kind).rows() == counted.rows()
