"""Keeps the watcher and the webhook at work beside a server, each in a thread of its own."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wayvane.errors import Unavailable
from wayvane.logs import log
from wayvane.watching.watcher import Watcher
from wayvane.watching.webhook import Webhook

CHECK_SECONDS, POST_SECONDS = 1, 0.25
MAX_REST_SECONDS = 20


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    stop, service = threading.Event(), watcher.service

    def repeat(work: Callable[[], None], seconds: float, rests: float) -> None:
        """After slow work it rests so many times as long."""
        pause = seconds
        while not stop.wait(pause):
            began = time.monotonic()
            try:
                work()
                service.stalled.pop(work.__name__, None)
            except Unavailable:
                pass  # the monitor reports it
            except Exception as error:
                if work.__name__ not in service.stalled:
                    log.exception("watching failed")
                service.stalled[work.__name__] = f"Watches fail: {type(error).__name__}: {error}"
            pause = min(max(rests * (time.monotonic() - began), seconds), MAX_REST_SECONDS)

    def count() -> None:
        service.undelivered_alerts = watcher.home.watches.count_undelivered()

    jobs: list[tuple[Callable[[], None], float, float]] = [(watcher.check, CHECK_SECONDS, 1)]
    if watcher.home.settings.webhook_url:
        jobs += [(Webhook(watcher.home).deliver, POST_SECONDS, 0), (count, CHECK_SECONDS, 100)]
    for job in jobs:
        threading.Thread(target=repeat, args=job, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
