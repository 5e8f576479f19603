"""Storing uploads. The small ones of a feed that wait anyway are stored together, so a busier feed costs less each."""

import asyncio
from functools import partial
from pathlib import Path

from wayvane import isolated
from wayvane.api.executors import Executors
from wayvane.errors import Problem, TooLarge, Unavailable
from wayvane.ingest.options import ImportOptions
from wayvane.ingest.report import Imported
from wayvane.serving.service import Service

SMALL_UPLOAD_BYTES = 256 << 10
MAX_WAITING, MAX_WAITING_BYTES = 2000, 64 << 20
MAX_TOGETHER, MAX_TOGETHER_BYTES = 64, 1 << 20

Waiting = list[tuple[bytes, asyncio.Future[Imported]]]


class Uploads:
    def __init__(self, service: Service, executors: Executors) -> None:
        self.service, self.settings, self.executors = service, service.home.settings, executors
        self.waiting: dict[tuple[str, str], Waiting] = {}
        """By kind and options. Each has a task that works through it."""
        self.tasks: set[asyncio.Task[None]] = set()

    async def store_large(self, kind: str, upload: Path, options: ImportOptions) -> Imported:
        def store() -> Imported:
            report = self.executors.bulk_sandbox.call(isolated.import_upload, self.settings, kind, upload, options)
            self.service.catch_up()
            return report

        return await self.executors.bulk.run(store)

    async def store_small(self, kind: str, body: bytes, options: ImportOptions) -> Imported:
        self.executors.throttle.note_small_request()
        sizes = [len(body) for waiting in self.waiting.values() for body, _ in waiting]
        if len(sizes) >= MAX_WAITING or sum(sizes) >= MAX_WAITING_BYTES:
            raise Unavailable("Too many imports are waiting. Try again.")
        if (key := (kind, options.model_dump_json())) not in self.waiting:
            self.waiting[key] = []
            self.tasks.add(task := asyncio.create_task(self._work_through(key, options)))
            task.add_done_callback(self.tasks.discard)
        future: asyncio.Future[Imported] = asyncio.get_running_loop().create_future()
        self.waiting[key].append((body, future))
        return await asyncio.shield(future)

    async def _work_through(self, key: tuple[str, str], options: ImportOptions) -> None:
        waiting = self.waiting[key]
        while waiting:
            group: Waiting = []
            while waiting and len(group) < MAX_TOGETHER and sum(len(body) for body, _ in group) < MAX_TOGETHER_BYTES:
                group.append(waiting.pop(0))
            store = partial(self._store, key[0], [body for body, _ in group], options)
            for (_, future), result in zip(group, await self.executors.uploads.run(store), strict=True):
                future.set_exception(result) if isinstance(result, Exception) else future.set_result(result)
        del self.waiting[key]

    def _store(self, kind: str, bodies: list[bytes], options: ImportOptions) -> list[Imported | Exception]:
        """One upload that needs too much memory, or meets a fault, must not fail those that came with it."""
        try:
            results = self.executors.sandbox.call(isolated.import_uploads, self.settings, kind, bodies, options)
            self.service.catch_up()
        except Exception as error:
            if len(bodies) == 1 or (isinstance(error, Problem) and not isinstance(error, TooLarge)):
                return [error] * len(bodies)
            return [self._store(kind, [body], options)[0] for body in bodies]
        return list(results)
