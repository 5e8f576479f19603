import os
import sys

import bentoml
from scorer import BATCHING, PORT, Scorer


@bentoml.service(workers=1, logging={"access": {"enabled": False}})
class Service:
    def __init__(self) -> None:
        self.scorer = Scorer()

    @bentoml.api(batchable=BATCHING, max_batch_size=1024, max_latency_ms=10_000)
    async def predict(self, rows: list[list[float]]) -> list[list[float]]:
        return self.scorer(rows).tolist()


if __name__ == "__main__":
    words = ["serve", "on_bentoml:Service", "--host", "127.0.0.1", "--port", str(PORT)]
    os.execve(sys.executable, [sys.executable, "-m", "bentoml", *words], os.environ | {"BENTOML_DO_NOT_TRACK": "true"})
