"""The manual's commands and examples, run against the demo."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest
from typer.main import get_command

from tests.helpers import KEY, ROOT, SHARED, needs_registries, needs_shared, quotes
from wayvane.cli import app
from wayvane.tasks import all_tasks, task_named

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language, *pages):
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]


def commands(program):
    lines = "".join(blocks("sh", *PAGES)).replace("\\\n", " ").splitlines()
    return [line for line in lines if re.match(f"{program} ", line)]


def on_the_demo(text, demo):
    return re.sub(r"(127\.0\.0\.1|localhost):8000", f"127.0.0.1:{demo.base_url.port}", text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_within_the_project_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def newest(rows, time, steps):
    return rows.filter(pl.col(time).rank("dense", descending=True) <= steps)


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    """A little of the demo's data, under the names that the manual uses."""
    folder = tmp_path_factory.mktemp("files")
    rows = {kind: rows for task in all_tasks() for kind, rows in task.demo(date(2026, 11, 6)).items()}
    fares, flights = newest(rows["fares"], "query_date", 1), newest(rows["flights"], "flight_date", 2).gather_every(8)
    (folder / "bts").mkdir()
    for name, table in {
        "quotes.csv": fares,
        "flights.csv": flights,
        "bts/2013-07.csv": flights,
        "schedule.csv": flights.head(5),
        "weather.csv": rows["weather"].tail(50),
        "counts.csv": newest(rows["flow"].filter(hub="Airport"), "timestamp", 30),
        "matrices.csv": newest(rows["cards"], "period", 3),
        "totals.csv": rows["card-totals"].tail(30),
    }.items():
        table.write_csv(folder / name)
    fares.head(3).select("origin", "destination", "departure_date", "price").write_excel(folder / "bookings.xlsx")
    return folder


def run_all(lines, wayvane):
    env = wayvane.env() | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for line in lines:
        done = subprocess.run(["bash", "-c", line], cwd=wayvane.folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, (line, done.stderr)


def test_every_wayvane_command_succeeds(wayvane, users_files):
    shutil.copytree(users_files, wayvane.folder, dirs_exist_ok=True)
    lines = [line for line in commands(r"(\w+=\S+ )?wayvane") if not published_file(line)]
    elsewhere = [
        line for line in lines if re.search(r" serve|--master", line)
    ]  # the service and Spark have their own tests
    for line in elsewhere:
        name, *words = shlex.split(line.partition("wayvane ")[2], comments=True)
        assert get_command(app).commands[name].make_context(name, words), line
    run_all([line for line in dict.fromkeys(lines) if line not in elsewhere], wayvane)
    assert pl.read_csv(wayvane.folder / "graded.csv")["error"].is_null().all()


def published_file(line):
    return re.search(r"(statistics_on|mon_pax|TsaThroughput|Ridership_)\S+", line)


@needs_shared
def test_the_commands_for_publishers_files_succeed(wayvane):
    lines = list(filter(published_file, commands("wayvane")))
    for name in (published_file(line)[0] for line in lines):
        (wayvane.folder / name).symlink_to(next(SHARED.rglob(f"*{name}")))
    run_all(lines, wayvane)
    assert len(lines) == 4


def test_every_curl_command_succeeds(demo, tmp_path):
    quotes().write_csv(tmp_path / "quotes.csv")
    env = os.environ | {"WAYVANE_ADMIN_KEY": KEY, "no_proxy": "*", "DEPARTS": str(date.today() + timedelta(30))}
    for line in commands("curl"):
        command = on_the_demo(line, demo).replace("curl ", "curl --silent --fail-with-body ", 1)
        done = subprocess.run(["bash", "-c", command], cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, (line, done.stdout)
    demo.post("/jobs/1/cancel", headers={"Authorization": f"Bearer {KEY}"})


def test_the_notebook_page_runs_as_a_plain_script_on_pandas_frames(tmp_path):
    shorter = {
        "fares": ("query_date", 12),
        "flights": ("flight_date", 6),
        "flow": ("timestamp", 400),
        "cards": ("period", 24),
    }
    for task in map(task_named, ("fares", "delay", "flow", "cards")):
        time, steps = shorter[kind := task.kinds[0]]
        rows = task.demo(date(2026, 11, 6))[kind]
        rows = rows.filter(hub="Airport") if kind == "flow" else rows
        newest(rows, time, steps).write_parquet(tmp_path / f"{kind}.parquet")
    script = "\n".join(blocks("python", ROOT / "docs/library.md"))
    (tmp_path / "script.py").write_text("import pandas\n" + script.replace("pl.read_parquet", "pandas.read_parquet"))
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "p90" in done.stdout) == (0, True), done.stderr


@needs_registries
def test_the_generated_typescript_client_compiles_and_gets_a_forecast(demo, tmp_path):
    page = ROOT / "docs/api.md"
    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / "client.ts").write_text(on_the_demo(*blocks("ts", page), demo))
    steps = [
        *on_the_demo(blocks("sh", page)[-1], demo).splitlines(),
        "npx tsc --strict --module nodenext client.ts",
        "node client.js",
    ]
    done = subprocess.run(["bash", "-ec", "\n".join(steps)], cwd=tmp_path, capture_output=True, text=True)
    assert re.search(r"^From \d+ CNY$", done.stdout, re.MULTILINE), done.stdout + done.stderr
