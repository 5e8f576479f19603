import subprocess
import sys

import pytest

KERNEL = """
from wayvane_models.runtime.compiled import compiled
from constants import FACTOR

@compiled
def scaled(number):
    return FACTOR * number

print(scaled(2), len(scaled.stats.cache_hits))
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(factor):
        (tmp_path / "constants.py").write_text(f"FACTOR = {factor}")
        return subprocess.check_output([sys.executable, "-B", tmp_path / "kernel.py"], text=True).split()

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "kernel.py").write_text(KERNEL)
    return run


def test_compiled_code_is_kept_until_a_file_beside_it_changes(run):
    assert [run(3), run(3), run(5)] == [["6", "0"], ["6", "1"], ["10", "0"]]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_or_unwritable_cache_only_costs_a_compilation(run, tmp_path, suffix):
    run(3)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(b"")
    assert [run(3), run(3)] == [["6", "0"], ["6", "1"]]
    file.unlink()
    file.mkdir()
    assert run(3) == ["6", "0"]
