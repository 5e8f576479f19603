"""The demo, and on it the whole OpenAPI document."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import KEY, Installation
from wayvane.tasks import NAMES, all_tasks


def test_the_demo_trains_every_task_and_touches_no_real_home(demo):
    tasks = demo.get("/health").json()["tasks"]
    assert [name for name, task in tasks.items() if task["version"]] == list(NAMES)
    assert tasks["fares"]["data_age_days"] == 0
    assert not (demo.wayvane.folder / "home").exists()
    assert not (demo.wayvane.folder / "real.db").exists()


def test_the_printed_requests_work_and_say_whether_their_data_is_simulated(demo):
    printed = re.findall(r"\((simulated|real) data\)\ncurl (\S+) .*'(\{.*\})'", demo.wayvane.log.read_text())
    assert len(printed) == sum(len(task.endpoints) for task in all_tasks())
    for source, url, body in printed:
        assert demo.post(url, json=json.loads(body)).json()["model"]["simulated"] is (source == "simulated")


def test_the_documents_examples_work_and_its_page_needs_no_network(demo):
    bodies = {
        path: methods["post"]["requestBody"]["content"].get("application/json", {})
        for path, methods in demo.get("/openapi.json").json()["paths"].items()
        if "requestBody" in methods.get("post", {})
    }
    examples = {path: body["examples"]["demo"]["value"] for path, body in bodies.items() if "examples" in body}
    assert len(examples) == 2 * sum(len(task.endpoints) for task in all_tasks())
    for path, example in examples.items():
        answer = demo.post(path, json=example).json()
        assert "model" in answer.get("items", [answer])[0], answer
    for link in re.findall(r'(?:src|href)="([^"]+)"', demo.get("/docs").text):
        assert link.startswith("/")
        assert demo.get(link).is_success


@pytest.fixture
def without_jobs(started_once, tmp_path):
    """The demo's home, on a server that queues a retraining but does not run it."""
    shutil.copytree(next(started_once.rglob("fares.filled")).parent, tmp_path / "home")
    with Installation(tmp_path).serving("--no-jobs") as client:
        yield client


def test_schemathesis_finds_no_5xx_and_no_answer_that_breaks_the_schema(without_jobs, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{without_jobs.base_url}/openapi.json",
        "--checks",
        checks,
    ]
    command += ["--seed", "1", "--max-examples", "10", "--phases", "examples,coverage,fuzzing", "--max-redirects", "0"]
    command += ["--request-timeout", "60", "--suppress-health-check", "all"]
    done = subprocess.run(
        [*command, "--header", f"Authorization: Bearer {KEY}"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-30_000:]
