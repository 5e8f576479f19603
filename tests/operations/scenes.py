import os
import shutil
import threading
from collections import Counter
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import httpx
import pytest

from tests.helpers import quotes
from wayvane_models.fares.simulator import simulate_fares

REQUEST = {"origin": "PEK", "destination": "SHA", "as_of": "2026-11-06"}


def with_versions(wayvane, count):
    """Thin data, on which a version trains in an instant."""
    wayvane.store("fares", quotes())
    return [wayvane.train("fares").version for _ in range(count)]


def with_a_long_training(wayvane):
    wayvane.store("fares", simulate_fares(date(2026, 11, 6)))


def served_version(client):
    return client.post("/fares/predict", json=REQUEST).json().get("model", {}).get("version")


@contextmanager
def under_load(client, method="POST", path="/fares/predict", threads=3):
    """Counts the statuses of requests that keep coming, each on a new connection so that all workers get some."""
    statuses, stop = Counter(), threading.Event()

    def ask():
        with httpx.Client(
            base_url=client.base_url, headers={"Connection": "close"}, trust_env=False, timeout=30
        ) as own:
            for _ in range(20_000):
                try:
                    statuses[own.request(method, path, json=REQUEST).status_code] += 1
                except httpx.TransportError as error:
                    statuses[repr(error)] += 1
                if stop.wait(0.01):
                    return

    askers = [threading.Thread(target=ask) for _ in range(threads)]
    for asker in askers:
        asker.start()
    try:
        yield statuses
    finally:
        stop.set()
        for asker in askers:
            asker.join()


linux_only = pytest.mark.skipif(not shutil.which("prlimit"), reason="it reads /proc and sets other processes' limits")


def children(pid):
    return [int(child) for tasks in Path(f"/proc/{pid}/task").glob("*/children") for child in tasks.read_text().split()]


def descendants(pid):
    return [each for child in children(pid) for each in (child, *descendants(child))]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def megabytes(pids):
    return (
        sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in pids) * os.sysconf("SC_PAGE_SIZE") / 2**20
    )
