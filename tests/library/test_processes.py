import os
import subprocess
import sys
from concurrent.futures.process import BrokenProcessPool

import pytest

from wayvane_models.processes import Subprocess

GROWS_UNTIL_IT_RETIRES = """
import os, sys, time
from wayvane_models.processes import run_in_subprocess

def grow():
    sys.kept = b"x" * 400_000_000
    time.sleep(1.1)

first = run_in_subprocess(os.getpid)
run_in_subprocess(grow)
assert run_in_subprocess(os.getpid) != first
"""


def test_work_that_comes_as_the_process_retires_is_done_even_where_warnings_are_errors():
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", GROWS_UNTIL_IT_RETIRES], check=True, timeout=60)


def test_a_process_that_died_is_replaced():
    process = Subprocess(idle_seconds=1)
    with pytest.raises(BrokenProcessPool):
        process.call(os._exit, 1)
    assert process.call(abs, -1) == 1
