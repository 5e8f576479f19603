import json

from tests.cards.cities import months
from tests.helpers import ADMIN, quotes

ROUTES = [{"origin": "OSL"}, {"origin": "OSL", "query_date": "2026-11-05"}, {"origin": "OSL", "destination": "BGO"}, {}]


def test_a_deletion_takes_only_what_it_names_and_a_dry_run_nothing(on_each_database):
    on_each_database.store("fares", quotes(*ROUTES))
    with on_each_database.serving("--no-jobs") as client:
        client.headers.update(ADMIN)

        def delete(query):
            answer = client.delete(f"/data/fares?{query}").json()
            return answer.get("deleted", answer.get("status")), client.get("/data").json()[0]["rows"]

        assert delete("first=2026-01-01&last=2026-12-31&dry_run=true") == (4, 4)
        for wrong in ("", "first=2026-01-01", "origin=", "hub=Pier", "first=2026-12-01&last=2026-01-01"):
            assert delete(wrong) == (422, 4)
        assert client.get("/data/fares?destination=bgo").text.count("\n") == 2
        assert delete("origin=osl&destination=SHA&first=2026-11-06&last=2026-11-06") == (1, 3)
        assert delete("origin=nowhere") == (0, 3)
        assert delete("origin=OSL") == (2, 1)


def test_the_command_does_the_same(wayvane):
    wayvane.store("cards", months(2))
    assert "10 rows would be" in wayvane.run("delete", "cards", "--city", "a", "--dry-run").stdout
    days = ["--first", "2020-01-01", "--last", "2020-01-31"]
    assert wayvane.run("delete", "cards", "--city", "", *days, check=False).returncode == 1
    wayvane.run("delete", "cards", "--issuer", "B", *days)
    assert json.loads(wayvane.run("data", "cards", "--json").stdout)[0]["rows"] == 45
