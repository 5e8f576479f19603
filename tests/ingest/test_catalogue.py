import random
from datetime import date, timedelta

import polars as pl
import pytest

from tests.flow.hubs import rows
from tests.helpers import assert_tallies_are_right, quotes
from wayvane.ingest.catalogue import inventory
from wayvane.ingest.kinds import KINDS


@pytest.mark.parametrize("kind", ["fares", "flow"])
def test_the_counts_follow_every_import_and_deletion(on_each_database, kind):
    wayvane, dice = on_each_database, random.Random(0)
    for turn in range(12):
        days = sorted(date(1969, 11, 1) + timedelta(dice.randrange(100)) for _ in range(6))
        name = dice.choice(["PEK", "pek", "CAN"])
        if turn % 4 == 3:
            named = {"origin" if kind == "fares" else "hub": [name]} if turn % 8 == 3 else None
            wayvane.home.observations.delete(kind, days[0], days[3], named)
        elif kind == "fares":
            each = ({"query_date": str(day), "price": 900 - turn} for day in days)
            wayvane.store(kind, quotes(*each, origin=name, departure_date="1970-03-01"))
        else:
            times = pl.Series(sorted(set(days))).cast(pl.Datetime) + timedelta(hours=23)
            wayvane.store(kind, rows([turn] * len(times), hub=name).with_columns(timestamp=times))
        assert_tallies_are_right(wayvane.home)
    assert inventory(wayvane.home, KINDS[kind]).rows == len(wayvane.home.observations.read(kind)) > 0


def test_the_counts_lose_the_cells_that_a_replaced_row_no_longer_has(on_each_database):
    for cities, replace in (("ABC", False), ("AD", True)):
        lines = "".join(f"2026-01,A,{city},5\n" for city in cities)
        on_each_database.load("cards", f"period,issuer,city,transactions\n{lines}", replace=replace)
    assert inventory(on_each_database.home, KINDS["cards"]).rows == 2
