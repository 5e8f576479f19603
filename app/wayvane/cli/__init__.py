"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import gc
import os
import signal
import sys

import typer

from wayvane.cli import data, hubs, models, running, training
from wayvane.errors import Problem, invalid_fields

app = typer.Typer(
    help="Forecasts of fares, flight delays, hub passenger flow and transit-card use.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (running.commands, data.commands, hubs.commands, training.commands, models.commands):
    app.add_typer(commands)


def main() -> None:
    gc.set_threshold(50_000)  # rows are many small objects without cycles
    if sys.platform == "linux":  # or Polars, in a server that is idle after an import, would keep what it has freed
        os.environ.setdefault("_RJEM_MALLOC_CONF", "background_thread:true,muzzy_decay_ms:0")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))  # so that scratch files are removed
    try:
        app()
    except (Problem, OSError) as error:
        sys.exit(f"Error: {error}")
    except ValueError as error:
        from pydantic import ValidationError

        if not isinstance(error, ValidationError):
            raise
        what = "A WAYVANE_ setting is wrong. " if error.title == "Settings" else ""
        sys.exit(f"Error: {what}{invalid_fields(error.errors())}")
