"""Every delay method on the 336,776 flights from New York in 2013, imported and backtested as a user would.

python benchmarks/delay_accuracy.py [options of `wayvane backtest`, such as --method random-forest]
"""

import os
import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path

from wayvane.tasks.delay.demo import new_york_flights


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        inherited = {name: value for name, value in os.environ.items() if not name.upper().startswith("WAYVANE_")}

        def wayvane(*words: str | Path) -> None:
            subprocess.run(
                [sys.executable, "-m", "wayvane", *words], env=inherited | {"WAYVANE_HOME": folder}, check=True
            )

        for kind, rows in new_york_flights(date(2013, 1, 1), date(2013, 12, 31)).items():
            rows.write_parquet(path := Path(folder, f"{kind}.parquet"))
            wayvane("import", kind, path)
        wayvane("backtest", "delay", *sys.argv[1:])


if __name__ == "__main__":
    main()
