import os
import secrets
from importlib.util import find_spec

import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, settings

from tests.helpers import TODAY, Installation
from wayvane_models.fares.simulator import simulate_fares
from wayvane_models.processes import run_in_subprocess

pytest_plugins = ["tests.browser"] if find_spec("playwright") else []

settings.register_profile(
    "wayvane", derandomize=True, database=None, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("wayvane")

POSTGRES = os.environ.get("TEST_POSTGRES_URL")


@pytest.fixture(autouse=True, scope="session")
def no_real_settings():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("WAYVANE_")]:
            patch.delenv(name)
        yield


SMALL_SAMPLES = {
    "fares.training.MAX_FITTED": 45_000,
    "fares.training.MAX_TESTED": 15_000,
    "fares.training.MIN_FITTED": 800,
    "fares.training.MIN_TESTED": 300,
    "fares.methods.stacking.MAX_CASES": 2000,
    "fares.methods.dc_airfare.MAX_SLICES": 120,
    "advice.training.MAX_CHOICES": 30_000,
    "delay.network.EPOCHS": 6,
    "delay.network.MIN_STEPS": 120,
    "delay.methods.random_forest.CASES": 600,
    "delay.methods.random_forest.TUNING_CASES": 400,
}


@pytest.fixture(autouse=True, scope="session")
def small_samples():
    """For trainings in this process. The demo and the commands' own processes take the usual ones."""
    with pytest.MonkeyPatch.context() as patch:
        for name, size in SMALL_SAMPLES.items():
            patch.setattr(f"wayvane_models.{name}", size)
        patch.setattr(run_in_subprocess.__self__, "idle_seconds", None)  # so that torch is imported once
        yield


@pytest.fixture(scope="session")
def trained_fares(tmp_path_factory):
    """Simulated fares up to `TODAY`, and every method trained on them by the command, which printed `output`."""
    with Installation(tmp_path_factory.mktemp("fares")) as wayvane:
        wayvane.store("fares", simulate_fares(TODAY))
        wayvane.output = wayvane.call("train", "fares", "--method", "all")
        yield wayvane


@pytest.fixture
def wayvane(tmp_path):
    """An empty installation on SQLite."""
    with Installation(tmp_path) as installation:
        yield installation


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """A new, empty database of each sort. None stands for the embedded one."""
    if request.param == "sqlite":
        yield None
        return
    if not POSTGRES:
        pytest.skip("TEST_POSTGRES_URL names no server")
    name, admin = (
        f"test_{secrets.token_hex(6)}",
        sa.create_engine(POSTGRES, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool),
    )
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    yield admin.url.set(database=name).render_as_string(hide_password=False)
    with admin.connect() as connection:
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def on_each_database(tmp_path, database_url):
    """An empty installation on SQLite, and again on PostgreSQL."""
    with Installation(tmp_path, database_url=database_url) as installation:
        yield installation
