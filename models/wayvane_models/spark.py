"""The engine that runs on a Spark cluster. It needs no shared file system, only Wayvane on every executor."""

import logging
import os
import shutil
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.engine import Engine, EngineError, R, T
from wayvane_models.runtime.boosting import Booster

CONF = {
    "spark.app.name": "wayvane",
    "spark.driver.memory": "4g",
    "spark.driver.maxResultSize": "0",
    "spark.executorEnv.POLARS_MAX_THREADS": "1",
    "spark.log.level": "ERROR",
    "spark.ui.showConsoleProgress": "false",
}
LOCAL_CONF = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false"}
WAIT_SECONDS = 300
ATTEMPTS = 3
MIN_PARTS = 8
"""So that no result is too large for an executor with Spark's default of 1 GB."""
PARTS_PER_SLOT = 4
ROWS_PER_WORKER = 50_000


class Spark(Engine):
    name = "spark"

    def __init__(self, session: Any, scratch: Path) -> None:
        self.session, self.context, self.scratch = session, session.sparkContext, scratch

    @classmethod
    @contextmanager
    def connect(cls, master: str, conf: Mapping[str, str] | None = None) -> Iterator[Self]:
        """`conf` holds Spark's own settings. A master on this machine listens on loopback."""
        _check_installed()
        from py4j.protocol import Py4JError
        from pyspark.errors import PySparkException
        from pyspark.sql import SparkSession

        if is_local := master.startswith("local"):
            os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
            os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        settings: dict[str, Any] = {**CONF, **(LOCAL_CONF if is_local else {}), **(conf or {})}
        try:
            with (
                tempfile.TemporaryDirectory(prefix="wayvane-") as scratch,
                SparkSession.builder.master(master).config(map=settings).getOrCreate() as session,
            ):
                engine = cls(session, Path(scratch))
                engine._check_executors()
                yield engine
        except (Py4JError, PySparkException) as error:
            raise EngineError(f"Spark at {master} failed: {_cause(error)}") from error

    @property
    def slots(self) -> int:
        """How many tasks can run at once now. `defaultParallelism` never says fewer than two."""
        context = self.context._jsc.sc()
        return max(context.maxNumConcurrentTasks(context.resourceProfileManager().resourceProfileFromId(0)), 1)

    @property
    def min_parts(self) -> int:
        return max(self.slots, MIN_PARTS)

    def hand_out(self, files: Sequence[Path]) -> Callable[[], list[Path]]:
        """Each executor fetches them once."""
        names = [f"{uuid.uuid4().hex}{file.suffix}" for file in files]
        for file, name in zip(files, names, strict=True):
            self.context.addFile(str(shutil.copyfile(file, self.scratch / name)))
        return partial(_fetched, names)

    def map(self, work: Callable[[T], R], parts: Sequence[T]) -> Iterator[R]:
        """In waves, so that the driver holds few results at a time."""
        wave = self.slots * PARTS_PER_SLOT
        with self.repeating(work) as results:
            for first in range(0, len(parts), wave):
                yield from results(parts[first : first + wave])

    @contextmanager
    def repeating(self, work: Callable[[T], R]) -> Iterator[Callable[[Sequence[T]], list[R]]]:
        """The work and its data are broadcast, so they reach each executor once."""
        shared = self.context.broadcast(work)
        yield lambda parts: self.context.parallelize(parts, len(parts)).map(lambda part: shared.value(part)).collect()
        shared.destroy()

    def boost(self, params: Mapping[str, Any], rounds: int, features: NDArray[Any], label: NDArray[Any]) -> Booster:
        """XGBoost's workers stand or fall together, and Spark does not start them again. So this does."""
        import pyarrow as pa
        from py4j.protocol import Py4JJavaError
        from xgboost.spark import SparkXGBRegressor

        logging.getLogger("XGBoost-PySpark").setLevel(logging.WARNING)
        cells = pa.ListArray.from_arrays(np.arange(len(features) + 1) * features.shape[1], features.ravel())
        rows = self.session.createDataFrame(pa.table({"features": cells, "label": label}))

        def fit() -> Booster:
            workers = min(self.slots, max(len(features) // ROWS_PER_WORKER, 2))
            trees = SparkXGBRegressor(num_workers=workers, n_estimators=rounds, verbose=False, **params).fit(rows)
            return Booster(bytes(trees.get_booster().save_raw("json")))

        for _ in range(ATTEMPTS - 1):
            with suppress(Py4JJavaError):
                return fit()
            self._check_executors()
        return fit()

    def _check_executors(self) -> None:
        """Spark itself would wait for ever for an executor."""

        def installed(_: object) -> str | None:  # sent as code, since the executor may lack this module
            from importlib.metadata import distributions

            return next((found.version for found in distributions(name="wayvane")), None)

        timer = threading.Timer(WAIT_SECONDS, self.context.cancelAllJobs)
        timer.start()
        try:
            (theirs,) = self.context.parallelize([0], 1).map(installed).collect()
        except Exception as error:
            if timer.finished.wait(0.1):
                raise EngineError(f"Spark gave no executor in {WAIT_SECONDS} s. Is the cluster full?") from error
            raise
        finally:
            timer.cancel()
        if theirs != (ours := version("wayvane")):
            raise EngineError(
                f"The executors' Python has {f'Wayvane {theirs}' if theirs else 'no Wayvane'}, and this is {ours}. "
                "Install it there with the spark extra, and name that Python in PYSPARK_PYTHON."
            )


def _check_installed() -> None:
    if not (find_spec("pyspark") and find_spec("pyarrow")):
        raise EngineError("Spark needs the spark extra. In Wayvane's folder, run: pip install '.[spark]'")
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=f"{home}/bin" if home else None):
        raise EngineError(
            "Spark needs Java 17 or later. Install it, such as with `apt install default-jre-headless`, "
            "or point JAVA_HOME at it."
        )


def _fetched(names: list[str]) -> list[Path]:
    from pyspark import SparkFiles

    return [Path(SparkFiles.get(name)) for name in names]


def _cause(error: Exception) -> str:
    """The line that says what went wrong, without the stacks of Python and Java around it."""
    lines = [line.strip(": ") for line in str(error).splitlines() if "Error" in line or "Exception" in line]
    return next((line for line in reversed(lines) if not line.startswith(("\t", "Caused", "File"))), str(error))[:500]
