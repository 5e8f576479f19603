"""Servers on loopback, and load from `wrk`."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import httpx

PEERS = Path(__file__).with_name("peers")
SCRIPT = """
local requests, sent = {}, 0
function init(args)
  for body in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
function done(summary, latency)
  local failed = summary.errors.status + summary.errors.timeout
  print(summary.requests, summary.duration, latency:percentile(99), failed)
end
"""


class Speed(NamedTuple):
    per_second: float
    p99_ms: float
    requests: int


def load(url: str, bodies: Sequence[Any], connections: int, seconds: int, scratch: Path) -> Speed:
    """The bodies are sent in order, and from the first again if they run out."""
    (scratch / "load.lua").write_text(SCRIPT)
    (scratch / "bodies").write_text("\n".join(json.dumps(body, separators=(",", ":")) for body in bodies))
    words = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "--timeout", "20", "-s", "load.lua", url, "--", "bodies"]
    output = subprocess.run(words, cwd=scratch, capture_output=True, text=True, check=True).stdout
    requests, micros, p99, failed = map(float, output.splitlines()[-1].split())
    if failed > requests / 100:
        raise RuntimeError(f"{failed:.0f} of {requests:.0f} requests to {url} failed")
    return Speed((requests - failed) / micros * 1e6, p99 / 1000, int(requests))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def running(words: Sequence[Any], url: str, probe: Any, log: Path, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """A server, once it answers `probe` at `url`; a GET if that is None."""
    with log.open("wb") as out:
        process = subprocess.Popen(list(map(str, words)), stdout=out, stderr=out, start_new_session=True, **options)
    try:
        with httpx.Client(trust_env=False, timeout=60) as client:
            for _ in range(6000):
                with suppress(httpx.TransportError):
                    if client.request("GET" if probe is None else "POST", url, json=probe).is_success:
                        break
                if process.poll() is not None:
                    raise RuntimeError(log.read_text()[-3000:])
                time.sleep(0.02)
            else:
                raise RuntimeError(f"{url} did not answer: {log.read_text()[-3000:]}")
        yield process
    finally:
        process.terminate()  # BentoML's workers have sessions of their own, and only it can end them
        with suppress(subprocess.TimeoutExpired):
            process.wait(10)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Peer(NamedTuple):
    name: str
    path: str

    def python(self, environments: Path) -> Path:
        """Each has an environment of its own, made on first use."""
        folder = environments / self.name
        if not (folder / "installed").exists():
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            packages = [self.name, "xgboost-cpu", "onnxruntime", "uvloop", "httptools"]
            subprocess.run([folder / "bin/pip", "install", "--quiet", *packages], check=True)
            (folder / "installed").touch()
        return folder / "bin/python"

    def body(self, rows: list[list[float]]) -> dict[str, Any]:
        if self.name != "mlserver":
            return {"rows": rows}
        data = [value for row in rows for value in row]
        return {"inputs": [{"name": "rows", "shape": [len(rows), len(rows[0])], "datatype": "FP32", "data": data}]}


ALL_PEERS = Peer("mlserver", "/v2/models/model/infer"), Peer("bentoml", "/predict"), Peer("litserve", "/predict")
