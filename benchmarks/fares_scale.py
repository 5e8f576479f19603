"""The time and memory of `wayvane train fares` on 50 million simulated quotes: 10,000 flights, for 125 days.

python -m benchmarks.fares_scale [HOME]
"""

import sys
import tempfile
from datetime import date
from pathlib import Path

import polars as pl
from benchmarks.commands import wayvane

from wayvane.home import Home
from wayvane.ingest.importing import import_frame
from wayvane.ingest.kinds import KINDS
from wayvane.settings import Settings
from wayvane_models.fares import simulator

ORIGINS, DESTINATIONS, FLIGHTS, DAYS, LEADS = 25, 40, 10, 125, 40


def fill(home: Home) -> None:
    """One origin's flights are simulated. The others are those again, at other prices."""
    services = [
        simulator.Service("A", f"B{number // FLIGHTS}", f"CA{number + 1}", "08:00", 400 + number)
        for number in range(DESTINATIONS * FLIGHTS)
    ]
    own = simulator.simulate_fares(date(2026, 1, 1), DAYS, services, LEADS)
    origins = pl.select(copy=pl.int_range(ORIGINS))
    for _, rows in own.sort("query_date").group_by(pl.col("query_date").dt.truncate("5d"), maintain_order=True):
        copies = rows.join(origins, how="cross")
        copies = copies.with_columns(origin=pl.format("A{}", "copy"), price=pl.col("price") + 7 * pl.col("copy"))
        import_frame(home, KINDS["fares"], copies.drop("copy"), simulated=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
        with Home(Settings(home=folder, database_url=None)) as home:
            if not home.observations.span("fares"):
                fill(home)
        run = wayvane(folder, "train", "fares")
    print(run.output, f"{run.seconds:.0f} s ({run.cpu_seconds:.0f} s of CPU), {run.gigabytes:.1f} GB")
