import subprocess
import sys

from tests.helpers import ADMIN, ROOT, needs_registries, quotes


@needs_registries
def test_an_installed_wheel_has_every_file_and_serves(wayvane, tmp_path, monkeypatch):
    target = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", target, f"git+{ROOT.as_uri()}"],
        check=True,
    )
    listing = ["git", "ls-tree", "-r", "--name-only", "HEAD", "app", "models", "migrations"]
    files = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    assert {(target / file.partition("/")[2]).is_file() for file in files} == {True}

    monkeypatch.setenv("PYTHONPATH", str(target))
    where = "import wayvane as a, wayvane_migrations as b, wayvane_models as c; print(a, b, c)"
    assert subprocess.check_output([sys.executable, "-c", where], cwd=tmp_path, text=True).count(str(target)) == 3
    with wayvane.serving("--no-jobs") as client:
        assert client.post("/data/fares?dry_run=true", content=quotes().write_csv(), headers=ADMIN).is_success
        assert [client.get(path).status_code for path in ("/", "/dashboard/vendor/uPlot.iife.min.js")] == [200, 200]
