"""Commands that run the service and look after its home."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

commands = typer.Typer()

Port = Annotated[int, Option(min=1, max=65535)]


@commands.command()
def demo(port: Port = 8000) -> None:
    """From nothing to a running, trained service, in a home of its own."""
    from wayvane import server
    from wayvane.demo import enter_demo_home, preparing, requests_to_paste

    with enter_demo_home() as home:
        print(f"\nOpen http://127.0.0.1:{port}. Tasks appear as they are trained. Then try:\n")
        print(*requests_to_paste(home, port), sep="\n", flush=True)
    with preparing():
        server.serve("127.0.0.1", port, workers=1, with_worker=True)


@commands.command()
def serve(
    host: Annotated[str, Option(envvar="WAYVANE_HOST", help="Off loopback, predictions need a key.")] = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[int, Option(min=1, help="The number of server processes.")] = 1,
    jobs: Annotated[bool, Option(help="Run a worker for training jobs beside the server.")] = True,
) -> None:
    """Serve the live versions over HTTP."""
    from wayvane import server

    server.serve(host, port, workers, with_worker=jobs)


@commands.command()
def worker() -> None:
    """Run queued training jobs, and keep the live versions' track records."""
    from wayvane.training.worker import work

    work()


@commands.command()
def backup(file: Annotated[Path, Argument(help="The .zip file to write.")]) -> None:
    """Copy the embedded database and the models to one file. The service may be running."""
    from wayvane.backup import back_up
    from wayvane.home import Home

    with Home.in_use() as home:
        back_up(home, file)
    print(f"Wrote {file}.")


@commands.command()
def restore(file: Path) -> None:
    """Fill an empty home from a backup."""
    from wayvane import backup
    from wayvane.settings import Settings

    settings = Settings()
    backup.restore(settings, file)
    print(f"Restored {settings.home}.")
