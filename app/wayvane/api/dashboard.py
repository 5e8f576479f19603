"""Serves the dashboard, which is static files that call the public API."""

import hashlib
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

FOLDER = Path(__file__).parents[1] / "dashboard"
POLICY = "default-src 'self'; frame-ancestors 'none'; form-action 'none'"


class _Revalidated(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"
        return response


def install(app: FastAPI) -> None:
    """The page names its files by their digest, so that no browser runs those it kept from before an upgrade."""
    files = sorted(path for path in FOLDER.rglob("*") if path.is_file())
    folder = f"dashboard/{hashlib.blake2b(b''.join(map(Path.read_bytes, files)), digest_size=6).hexdigest()}"
    page = (FOLDER / "index.html").read_text(encoding="utf-8").replace('"dashboard/', f'"{folder}/')
    for path in (folder, "dashboard"):
        app.mount(f"/{path}", _Revalidated(directory=FOLDER))

    @app.get("/", include_in_schema=False)
    async def dashboard() -> HTMLResponse:
        return HTMLResponse(page, headers={"Content-Security-Policy": POLICY, "Cache-Control": "no-cache"})
