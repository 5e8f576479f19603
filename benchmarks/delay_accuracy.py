"""Every delay method on the 336,776 flights from New York in 2013, imported and backtested as a user would.

python -m benchmarks.delay_accuracy [options of `wayvane backtest`, such as --method random-forest]
"""

import sys
import tempfile
from datetime import date
from pathlib import Path

from benchmarks.commands import wayvane

from wayvane.tasks.delay.demo import new_york_flights

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        for kind, rows in new_york_flights(date(2013, 1, 1), date(2013, 12, 31)).items():
            rows.write_parquet(path := Path(home, f"{kind}.parquet"))
            wayvane(home, "import", kind, path)
        run = wayvane(home, "backtest", "delay", *sys.argv[1:])
    print(run.output, f"{run.seconds:.0f} s ({run.cpu_seconds:.0f} s of CPU), {run.gigabytes:.1f} GB")
