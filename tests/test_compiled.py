import subprocess
import sys

KERNEL = """
from wayvane_models.compiled import compiled
from constants import FACTOR

@compiled
def scaled(number):
    return FACTOR * number

print(scaled(2), len(scaled.stats.cache_hits))
"""


def test_compiled_code_is_kept_until_a_file_beside_it_changes(tmp_path, monkeypatch):
    def run(factor):
        (tmp_path / "constants.py").write_text(f"FACTOR = {factor}")
        return subprocess.check_output([sys.executable, "-B", tmp_path / "kernel.py"], text=True).split()

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "kernel.py").write_text(KERNEL)
    assert [run(3), run(3), run(5)] == [["6", "0"], ["6", "1"], ["10", "0"]]
