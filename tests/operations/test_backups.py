import shutil

from tests.helpers import ADMIN, Installation, quotes
from tests.operations.scenes import served_version, with_versions


def test_a_backup_taken_while_serving_restores_to_the_same_answers(wayvane, tmp_path):
    (version,) = with_versions(wayvane, 1)
    with wayvane.serving("--no-jobs") as client:
        client.post("/data/fares", content=quotes(price=700).write_csv(), headers=ADMIN).raise_for_status()
        wayvane.run("backup", "backup.zip")
    assert "already has a database" in wayvane.run("restore", "backup.zip", check=False).stderr
    with Installation(tmp_path, home=tmp_path / "restored") as restored:
        restored.run("restore", "backup.zip")
        with restored.serving("--no-jobs") as client:
            assert served_version(client) == version
        assert restored.home.observations.read("fares")["price"].to_list() == [700]


def test_a_mistyped_home_is_neither_backed_up_nor_exported_nor_made(wayvane, tmp_path):
    for words in (["backup", "out.zip"], ["export", "fares", "-o", "out.csv"]):
        done = wayvane.run(*words, check=False)
        assert (done.returncode, "WAYVANE_HOME" in done.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == []
    wayvane.run("data")
    assert wayvane.run("backup", "out.zip", check=False).returncode == 1


def test_a_backup_without_a_live_artifact_fails_and_saves_the_rest_under_another_name(wayvane, tmp_path):
    (version,) = with_versions(wayvane, 1)
    shutil.rmtree(wayvane.home.registry.root / "fares" / version)
    done = wayvane.run("backup", "out.zip", check=False)
    assert (done.returncode, version in done.stderr) == (1, True)
    assert [path.name for path in tmp_path.glob("*.zip")] == ["out-incomplete.zip"]
