"""The time and memory of `wayvane train flow` on 1,000 simulated daily hubs with five years each.

python -m benchmarks.flow_scale
"""

import tempfile
from datetime import date
from pathlib import Path

import polars as pl
from benchmarks.commands import wayvane

from wayvane.tasks.flow.demo import simulated_hub

HUBS, DAYS = 1000, 1826

if __name__ == "__main__":
    hubs = [
        simulated_hub(date(2026, 1, 1), f"Hub {n}", "HK CN", "1d", DAYS, 1000 * n + 500, n / 2000) for n in range(HUBS)
    ]
    with tempfile.TemporaryDirectory() as home:
        pl.concat(hubs).write_parquet(file := Path(home, "flow.parquet"))
        wayvane(home, "import", "flow", file)
        run = wayvane(home, "train", "flow", "--set", "chronos=off")
    print(run.output, f"{HUBS:,} hubs: {run.seconds:.0f} s ({run.cpu_seconds:.0f} s of CPU), {run.gigabytes:.1f} GB")
