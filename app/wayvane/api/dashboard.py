"""Serves the dashboard, which is static files that call the public API."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

FOLDER = Path(__file__).parents[1] / "dashboard"
POLICY = "default-src 'self'; frame-ancestors 'none'; form-action 'none'"


def install(app: FastAPI) -> None:
    app.mount("/dashboard", StaticFiles(directory=FOLDER))

    @app.get("/", include_in_schema=False)
    async def dashboard() -> FileResponse:
        return FileResponse(
            FOLDER / "index.html", headers={"Content-Security-Policy": POLICY, "Cache-Control": "no-cache"}
        )
