import time

from tests.helpers import ADMIN, until
from tests.operations.scenes import descendants, linux_only, megabytes, served_version, under_load, with_versions


def test_versions_are_listed_compared_promoted_rolled_back_and_pruned_over_http(on_each_database):
    one, two, three, four = with_versions(on_each_database, 4)
    with on_each_database.serving("--no-jobs") as client:
        client.headers.update(ADMIN)
        assert [(v["version"], v["live"]) for v in client.get("/models").json()["fares"]][:2] == [
            (four, True),
            (three, False),
        ]
        compared = client.get("/models/fares/compare", params={"version": one}).json()
        assert [each["version"] for each in compared["versions"]] == [one, four]
        client.post("/models/fares/promote", json={"version": two}).raise_for_status()
        assert served_version(client) == two
        assert client.post("/models/fares/prune", params={"keep": 0}).json() == {"pruned": [three, one]}
        assert client.post("/models/fares/promote", json={"version": one}).status_code == 404
        assert client.post("/models/fares/rollback").json()["live"] == served_version(client) == four
    assert {path.name for path in on_each_database.home.registry.root.glob("fares/*")} == {two, four}


def test_the_same_works_on_the_command_line(wayvane):
    one, two, three = with_versions(wayvane, 3)
    assert two in wayvane.run("rollback", "fares").stdout
    assert one in wayvane.run("compare", "fares", one).stdout
    wayvane.run("promote", "fares", three)
    assert one in wayvane.run("prune", "fares", "--keep", "0").stdout
    assert [version in wayvane.run("models", "fares").stdout for version in (one, two)] == [False, True]


def test_a_damaged_artifact_leaves_the_old_one_serving_even_after_a_restart(wayvane):
    old, new = with_versions(wayvane, 2)
    wayvane.home.registry.roll_back("fares")
    (wayvane.home.registry.root / "fares" / new / "fares.model.json").write_text("{}")
    with wayvane.serving("--no-jobs") as client:
        assert client.post("/models/fares/promote", json={"version": new}, headers=ADMIN).status_code == 409
        wayvane.home.registry.versions.promote("fares", new)
        assert "checksum" in until(lambda: client.get("/health").json()["tasks"]["fares"]["problem"])
        assert served_version(client) == old
    with wayvane.serving("--no-jobs") as client:
        assert (served_version(client), client.get("/health").json()["status"]) == (old, "degraded")
        assert 'wayvane_artifact_refused{task="fares"} 1' in client.get("/metrics").text


@linux_only
def test_no_request_fails_in_20_swaps_on_2_workers_and_metrics_add_up(wayvane):
    versions = with_versions(wayvane, 2)
    with wayvane.serving("--workers", 2, "--no-jobs") as client:
        until(lambda: wayvane.log.read_text().count("startup complete") == 2)
        client.headers["Connection"], asked, memory = "close", [], []

        def all_serve(version):
            asked.extend(served_version(client) for _ in range(8))
            return set(asked[-8:]) == {version}

        with under_load(client) as statuses:
            for swap in range(20):
                wayvane.home.registry.promote("fares", version := versions[swap % 2])
                until(lambda version=version: all_serve(version), 30)
                memory.append(megabytes(descendants(client.process.pid)))
        assert set(statuses) == {200}
        assert memory[-1] < memory[3] + 15
        counted = f'wayvane_request_seconds_count{{route="/fares/predict",status="200"}} {statuses[200] + len(asked)}.0'
        until(lambda: counted in client.get("/metrics").text, 10)


def test_a_rollback_that_names_the_live_version_can_be_sent_twice(on_each_database):
    _, two, three = with_versions(on_each_database, 3)
    with on_each_database.serving("--no-jobs") as client:
        first, again = (client.post("/models/fares/rollback", json={"expected": three}, headers=ADMIN) for _ in "12")
        assert (first.json()["live"], again.status_code, again.json()["live"]) == (two, 409, two)
    assert two in on_each_database.run("rollback", "fares", "--expected", three, check=False).stderr
    assert on_each_database.home.registry.live("fares") == two


def test_a_choice_made_during_a_training_stands_until_the_next(on_each_database):
    one, _ = with_versions(on_each_database, 2)
    registry, asked_at = on_each_database.home.registry, time.time()
    registry.roll_back("fares")
    kept = on_each_database.train("fares", asked_at=asked_at)
    assert (registry.live("fares"), kept.passed_gate, "choice stands" in kept.gate) == (one, False, True)
    assert on_each_database.train("fares").version == registry.live("fares")


def test_a_job_neither_undoes_a_later_rollback_nor_goes_live_once_cancelled(wayvane):
    one, _ = with_versions(wayvane, 2)
    jobs, registry = wayvane.home.jobs, wayvane.home.registry
    job = jobs.queue("all")["id"]
    registry.roll_back("fares")
    with wayvane.started("worker"):
        assert until(lambda: jobs.get(job)["result"])[0]["passed_gate"] is False
    cancelled = jobs.cancel(jobs.queue("fares")["id"])["id"]
    assert (wayvane.train("fares", job=cancelled).passed_gate, registry.live("fares")) == (False, one)
