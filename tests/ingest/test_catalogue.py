import random
from datetime import date, timedelta

from tests.helpers import quotes
from wayvane.ingest.catalogue import Catalogue
from wayvane.ingest.kinds import KINDS


def test_the_counts_follow_every_import_and_deletion(on_each_database):
    wayvane, dice = on_each_database, random.Random(0)
    catalogue, store = Catalogue(wayvane.home), wayvane.home.observations
    for turn in range(12):
        days = sorted(date(2026, 1, 1) + timedelta(dice.randrange(300)) for _ in range(6))
        if turn % 4 == 3:
            store.delete("fares", days[0], days[3])
        else:
            wayvane.store(
                "fares", quotes(*({"query_date": str(d), "origin": dice.choice(["PEK", "CAN"])} for d in days))
            )
        stored = store.read("fares")["origin", "query_date"].rows()
        expected = {origin: [day for each, day in stored if each == origin] for origin, _ in stored}
        found = {e.names["origin"]: (e.rows, e.first, e.last) for e in catalogue.inventory(KINDS["fares"]).entries}
        assert found == {origin: (len(its), min(its), max(its)) for origin, its in expected.items()}
