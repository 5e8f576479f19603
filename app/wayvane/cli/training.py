"""Commands that train and backtest."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from wayvane.cli.output import print_table, progress_bars
from wayvane.errors import Invalid

if TYPE_CHECKING:
    from wayvane_models.training import Options, Progress, Table

commands = typer.Typer()

TaskName = Annotated[str, Argument(help="fares, delay, flow, cards, or all that have data.")]
Methods = Annotated[
    list[str] | None, Option(metavar="NAME", help="A further method, or all; default drops those kept.")
]
Seed = Annotated[int, Option(min=0, max=2**31 - 1)]
Tune = Annotated[bool, Option("--tune", help="Search for better settings, where the task can.")]
Settings = Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="A setting of the task.")]


@commands.command()
def train(task: TaskName, method: Methods = None, seed: Seed = 0, tune: Tune = False, set: Settings = None) -> None:
    """Backtest, fit and publish a new version. It goes live if it passes the gate."""
    from wayvane.home import Home
    from wayvane.training import pipeline

    with Home() as home:
        for each in pipeline.chosen_tasks(home, task):
            with progress_bars() as progress:
                manifest = pipeline.train(home, each, _options(method, seed, tune, set, progress))
            _print_report([table for table in manifest.report if not table.detail], manifest.simulated)
            fate = "is live" if manifest.passed_gate else "is kept, but not live"
            print(
                *manifest.notes,
                f"{each.name} version {manifest.version} ({manifest.method}) {fate}. {manifest.gate}",
                sep="\n",
            )


@commands.command()
def backtest(task: TaskName, method: Methods = None, seed: Seed = 0, tune: Tune = False, set: Settings = None) -> None:
    """Compare the methods on the stored history, split by time. Nothing is published."""
    from wayvane.home import Home
    from wayvane.training import pipeline

    with Home() as home:
        for each in pipeline.chosen_tasks(home, task):
            with progress_bars() as progress:
                report = pipeline.backtest(home, each, _options(method, seed, tune, set, progress))
            _print_report(report, home.observations.simulated(each.kinds))


def _options(
    methods: list[str] | None, seed: int, tune: bool, settings: list[str] | None, progress: "Progress"
) -> "Options":
    from wayvane.ingest.options import pairs
    from wayvane_models.training import Options

    if any("=" not in setting for setting in settings or []):
        raise Invalid("--set takes NAME=VALUE.")
    return Options(methods or [], seed, tune, dict(pairs(settings or [])), progress)


def _print_report(tables: list["Table"], simulated: bool) -> None:
    for table in tables:
        print_table(table.title + " (simulated data)" * simulated, table.rows)
