"""The time and memory of `wayvane train flow` on 1,000 simulated daily hubs with five years each.

python -m benchmarks.flow_scale
"""

import resource
import sys
import tempfile
import time
from datetime import date
from pathlib import Path

import polars as pl
from tests.helpers import Installation

from wayvane.tasks.flow.demo import simulated_hub

HUBS, DAYS = 1000, 1826

if __name__ == "__main__":
    hubs = [
        simulated_hub(date(2026, 1, 1), f"Hub {n}", "HK CN", "1d", DAYS, 1000 * n + 500, n / 2000) for n in range(HUBS)
    ]
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as wayvane:
        wayvane.store("flow", pl.concat(hubs))
        began = time.perf_counter()
        print(wayvane.run("train", "flow", "--set", "chronos=off").stdout)
        usage, seconds = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - began
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{HUBS:,} hubs: {seconds:.0f} s ({usage.ru_utime + usage.ru_stime:.0f} s of CPU), {megabytes:,.0f} MB")
