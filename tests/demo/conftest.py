import shutil
from contextlib import contextmanager

import pytest
from platformdirs import user_cache_path

from tests.helpers import Installation, until
from wayvane.demo import READY


@contextmanager
def demo_in(folder):
    """`wayvane demo`, for a user whose real home and database are set but do not exist."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NUMBA_CACHE_DIR", str(user_cache_path("wayvane") / "compiled"))  # so that it compiles once
        patch.setenv("HOME", str(folder))
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        wayvane = Installation(folder, database_url=f"sqlite:///{folder}/real.db")
        wayvane.log.unlink(missing_ok=True)
        with wayvane.serving(command="demo") as client:
            patch.undo()
            until(lambda: READY in wayvane.log.read_text(), 900)
            until(lambda: all(task["version"] for task in client.get("/health").json()["tasks"].values()))
            client.wayvane = wayvane
            yield client


@pytest.fixture(scope="package")
def started_once(tmp_path_factory):
    with demo_in(tmp_path_factory.mktemp("first")) as client:
        return client.wayvane.folder


@pytest.fixture(scope="module")
def demo(started_once, tmp_path_factory):
    """A later start, on a copy that a module may change."""
    with demo_in(
        shutil.copytree(started_once, tmp_path_factory.mktemp("demo") / "copy", ignore=shutil.ignore_patterns("log"))
    ) as client:
        yield client
