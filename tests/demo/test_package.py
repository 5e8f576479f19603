import shutil
import subprocess
import sys

from tests.demo.conftest import demo_in
from tests.helpers import ROOT, needs_registries


@needs_registries
def test_an_installed_wheel_runs_the_demo_with_its_migrations_and_dashboard(
    started_once, wayvane, tmp_path, monkeypatch
):
    target = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", target, f"git+{ROOT.as_uri()}"],
        check=True,
    )
    monkeypatch.setenv("PYTHONPATH", str(target))
    where = "import wayvane as a, wayvane_migrations as b, wayvane_models as c; print(a, b, c)"
    assert subprocess.check_output([sys.executable, "-c", where], cwd=tmp_path, text=True).count(str(target)) == 3
    assert "fares: 0 rows" in wayvane.run("data").stdout
    with demo_in(shutil.copytree(started_once, tmp_path / "demo")) as client:
        assert client.post("/fares/predict", json={"origin": "PEK", "destination": "SHA"}).json()["model"]["simulated"]
        assert [client.get(path).status_code for path in ("/", "/dashboard/vendor/uPlot.iife.min.js")] == [200, 200]
