"""Running the server's processes, with a worker beside them."""

import multiprocessing
import os
import resource
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import uvicorn

from wayvane.home import Home
from wayvane.logs import log, log_as_json
from wayvane.scratch import scratch_folder, sweep
from wayvane.training.worker import work

STOP_SECONDS = 30
OPEN_FILES = 10_240


def serve(host: str, port: int, workers: int, *, with_worker: bool) -> None:
    os.environ["WAYVANE_HOST"] = host
    log_as_json()
    with Home() as home:  # a fault in the settings or the database shows here once, not in every process
        settings = home.settings
    if not settings.admin_key:
        settings.ensure_admin_key()
        log.info("the admin key is in a file", path=str(settings.admin_key_file))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # uvicorn raises it again once it has drained
    sweep()
    _allow_all_files()
    with ExitStack() as stack:
        if workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(stack.enter_context(scratch_folder()))
        if with_worker:
            stack.enter_context(_worker_kept_alive())
        uvicorn.run(
            "wayvane.api.app:server_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            log_config=None,
            access_log=False,
            server_header=False,
            http="wayvane.api.shortcut:ShortcutHttp",
            ws="none",
            proxy_headers=bool(settings.trusted_proxies),
            forwarded_allow_ips=settings.trusted_proxies,
            timeout_graceful_shutdown=STOP_SECONDS,
            timeout_worker_healthcheck=60,
        )


def _allow_all_files() -> None:
    """The usual soft limit, 256 or 1,024, would let idle connections keep all others out."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, OPEN_FILES)), hard))


@contextmanager
def _worker_kept_alive() -> Iterator[None]:
    stop = threading.Event()

    def keep() -> None:
        while not stop.wait(1):  # the first wait leaves the cores to the server's start
            worker = multiprocessing.get_context("spawn").Process(target=work)
            worker.start()
            while worker.is_alive() and not stop.wait(0.5):
                pass
            worker.terminate()
            worker.join(STOP_SECONDS)

    keeper = threading.Thread(target=keep, name="worker keeper")
    keeper.start()
    try:
        yield
    finally:
        stop.set()
        keeper.join()
