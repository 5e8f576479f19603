"""Commands that manage versions and jobs."""

from typing import Annotated

import typer
from typer import Argument, Option

from wayvane.cli.output import print_table
from wayvane.tasks import NAMES, task_named

commands = typer.Typer()

TaskName = Annotated[str, Argument(help="fares, delay, flow or cards.")]


@commands.command()
def models(task: Annotated[str | None, Argument(help="One task only.")] = None) -> None:
    """List the versions, newest first."""
    from wayvane.home import Home

    shown = ("version", "live", "method", "trained_through", "simulated", "error_vs_baseline", "gate")
    with Home() as home:
        for name in [task_named(task).name] if task else NAMES:
            versions = home.registry.of(name)
            rows = [{field: getattr(version, field) for field in shown} for version in versions]
            print_table(name, rows) if rows else print(f"{name}: no versions")
            records = {each.version: each.track_record for each in versions if each.track_record}
            for version, record in list(records.items())[:1]:
                figures = record.model_dump(include={"forecasts", "error_vs_baseline"})
                print_table(f"{version} since its training", [figures | dict(record.advice or {})])


@commands.command()
def compare(
    task: TaskName, version: str, other: Annotated[str | None, Argument(help="Default: the live one.")] = None
) -> None:
    """Show two versions side by side, scored on what neither was trained on."""
    from wayvane.home import Home
    from wayvane.training import records

    with Home() as home:
        found = records.compare(home, task_named(task), version, other)
    rows = [
        {field: getattr(each, field) for field in ("version", "method", "trained_through", "simulated")}
        | {"in its backtest": each.error_vs_baseline, "since": since}
        for each, since in zip(found.versions, found.error_vs_baseline, strict=True)
    ]
    print_table(f"Error relative to the baseline's, with {found.forecasts:,} forecasts since {found.since}", rows)


@commands.command()
def promote(task: TaskName, version: str) -> None:
    """Make a version live, whatever the gate said."""
    from wayvane.home import Home

    with Home() as home:
        home.registry.promote(task_named(task).name, version)
    print(f"{task} version {version} is live.")


@commands.command()
def rollback(
    task: TaskName,
    expected: Annotated[str | None, Option(metavar="VERSION", help="Do nothing unless this version is live.")] = None,
) -> None:
    """Go back to the version that was live before."""
    from wayvane.home import Home

    with Home() as home:
        print(f"{task} version {home.registry.roll_back(task_named(task).name, expected)} is live.")


@commands.command()
def prune(task: TaskName, keep: Annotated[int, Option(min=0, help="How many of the newest to keep.")] = 5) -> None:
    """Delete old versions, sparing the live one and the one before it."""
    from wayvane.home import Home

    with Home() as home:
        print(f"Deleted: {', '.join(home.registry.prune(task_named(task).name, keep)) or 'none'}.")


@commands.command()
def jobs(
    cancel: Annotated[int | None, Option(metavar="ID", min=1, max=2**31 - 1, help="Cancel this job.")] = None,
) -> None:
    """List the latest training jobs."""
    from wayvane.home import Home

    with Home() as home:
        listed = [home.jobs.cancel(cancel)] if cancel else home.jobs.latest(20)
    rows = [{field: job[field] for field in ("id", "task", "state", "attempts", "step", "error")} for job in listed]
    print_table("Jobs", rows) if rows else print("No jobs.")
