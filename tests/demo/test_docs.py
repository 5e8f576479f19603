"""The manual's commands and examples, run against the demo."""

import os
import re
import shlex
import subprocess
import sys
from datetime import date

import polars as pl
import pytest
from typer.main import get_command

from tests.helpers import KEY, ROOT, needs_registries, quotes
from wayvane.cli import app
from wayvane.tasks import task_named

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language, *pages):
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]


def commands(program):
    lines = "".join(blocks("sh", *PAGES)).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith(f"{program} ")]


def on_the_demo(text, demo):
    return re.sub(r"(127\.0\.0\.1|localhost):8000", f"127.0.0.1:{demo.base_url.port}", text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_within_the_project_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_wayvane_command_parses():
    for line in commands("wayvane"):
        _, name, *words = shlex.split(line, comments=True)
        assert get_command(app).commands[name].make_context(name, words), line


def test_every_curl_command_succeeds(demo, tmp_path):
    quotes().write_csv(tmp_path / "quotes.csv")
    env = os.environ | {"WAYVANE_ADMIN_KEY": KEY, "no_proxy": "*"}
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
        rows.filter(pl.col(time).rank("dense", descending=True) <= steps).write_parquet(tmp_path / f"{kind}.parquet")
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
