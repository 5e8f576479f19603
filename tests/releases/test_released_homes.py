"""What a release stored opens whole, and its versions answer as they did.

Each folder beside this file holds simulated data as one release stored it: a `wayvane backup` with a version of every
method, a `pg_dump` of the same rows and versions, and the row counts and answers that the release gave.
"""

import gzip
import json
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.helpers import ADMIN, SHARED, Installation, assert_tallies_are_right, needs_shared, quotes

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/home.zip"))
PROSE = ("reason", "text", "warnings", "residual")


def differences(now, then, path=""):
    """Figures may move by 5%, and fields may be added."""
    if isinstance(then, dict):
        for name in then.keys() - set(PROSE):
            yield from differences(now[name], then[name], f"{path}.{name}")
    elif isinstance(then, list):
        for place, pair in enumerate(zip(now, then, strict=True)):
            yield from differences(*pair, f"{path}[{place}]")
    elif now != (pytest.approx(then, rel=0.05) if type(then) in (int, float) else then):
        yield f"{path}: {now} for {then}"


def check(wayvane, release):
    recorded = json.loads((release / "answers.json").read_text())
    with wayvane.serving("--no-jobs") as client:
        client.headers.update(ADMIN)
        assert recorded["rows"].items() <= {each["kind"]: each["rows"] for each in client.get("/data").json()}.items()
        for each in recorded["answers"]:
            answer = client.post(each["path"], json=each["request"]).raise_for_status().json()
            assert list(differences(answer, each["answer"])) == [], each["request"]
        for task, versions in client.get("/models").json().items():
            for version in versions:
                client.post(f"/models/{task}/promote", json={"version": version["version"]}).raise_for_status()
                assert client.get("/health").json()["tasks"][task]["version"] == version["version"]
        assert client.get("/jobs").is_success
        assert client.post("/data/fares", content=quotes(origin="OSL").write_csv()).json()["added"] == 1
    assert_tallies_are_right(wayvane.home)


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_released_home_has_all_its_rows_and_every_method_answers(release, tmp_path, database_url):
    with Installation(tmp_path, database_url=database_url) as wayvane:
        if database_url:
            dump = gzip.decompress((release / "postgresql.sql.gz").read_bytes())
            subprocess.run(["psql", "-v", "ON_ERROR_STOP=1", database_url], input=dump, check=True, capture_output=True)
            with zipfile.ZipFile(release / "home.zip") as backup:
                backup.extractall(tmp_path / "home", [name for name in backup.namelist() if name.startswith("models")])
        else:
            wayvane.run("restore", release / "home.zip")
        check(wayvane, release)


@needs_shared
@pytest.mark.parametrize("release", sorted(SHARED.glob("releases/*/")), ids=lambda folder: folder.name)
def test_a_released_demo_answers_as_it_did(release, wayvane):
    wayvane.run("restore", release / "home.zip")
    check(wayvane, release)
