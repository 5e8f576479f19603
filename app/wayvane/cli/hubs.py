"""Commands about hubs."""

from typing import Annotated

import typer
from typer import Argument, Option

from wayvane.cli.data import Out

commands = typer.Typer()

Hubs = Annotated[list[str] | None, Option("--hub", metavar="NAME", help="Default: all.")]


@commands.command()
def forecast(
    out: Out,
    hubs: Hubs = None,
    horizon: Annotated[int | None, Option(min=1, help="The number of steps.")] = None,
    every: Annotated[str | None, Option(metavar="hour|day|week|month|year", help="Add the steps up by this.")] = None,
    explain: Annotated[bool, Option("--explain", help="Split each into level, season, holidays and inputs.")] = False,
    total: Annotated[bool, Option("--total", help="Add the hubs' sum. They must have one step.")] = False,
) -> None:
    """Write the forecasts of all hubs to one workbook or file."""
    import polars as pl

    from wayvane.errors import Invalid
    from wayvane.home import Home
    from wayvane.ingest import writing
    from wayvane.serving.service import Service
    from wayvane.tasks import task_named
    from wayvane.tasks.flow.schemas import FlowQuestion
    from wayvane_models import flow
    from wayvane_models.errors import InputError

    writing.format_of(out)
    asked = FlowQuestion.model_validate({"hub": "any", "horizon": horizon, "every": every})
    with Home.in_use() as home:
        live, now = Service(home, [task_named("flow")]).serving("flow"), home.settings.now()
    context = live.context(live.window.history, now)
    query = flow.Query(asked.horizon, every=asked.every, explain=explain, now=now.replace(tzinfo=None))
    try:
        table = flow.forecast_table(
            context.model or flow.Model(), context.history, hubs, query, asked.levels, "Total" * total
        )
    except InputError as error:
        raise Invalid(str(error)) from None
    stamp = {"version": pl.lit(context.version, pl.String), "simulated": pl.lit(context.simulated)}
    writing.save(table.with_columns(pl.col(pl.Float64).round_sig_figs(9), **stamp), out)
    print(f"Wrote {len(table):,} rows about {table['hub'].n_unique() - total:,} hub(s) to {out}.")


@commands.command()
def calendars(
    codes: Annotated[list[str], Argument(help="ISO 3166 codes, such as CN or AU-NSW.")], hubs: Hubs = None
) -> None:
    """Set whose holidays matter to stored hubs, without importing their counts again."""
    from wayvane.home import Home
    from wayvane.ingest import catalogue

    with Home.in_use() as home:
        print(f"{len(catalogue.set_calendars(home, hubs or [], codes)):,} hub(s) now have {' '.join(codes).upper()}.")
