"""Every card method on a Parquet file in the `cards` columns, three periods after the latest matrix.

python -m benchmarks.cards_accuracy FILE
"""

import sys

import polars as pl

from wayvane.cli.output import print_table
from wayvane_models import cards

AGE = 3

if __name__ == "__main__":
    for table in cards.compare(cards.History(pl.read_parquet(sys.argv[1]))):
        print_table(table.title, [row for row in table.rows if row["age"] == AGE])
