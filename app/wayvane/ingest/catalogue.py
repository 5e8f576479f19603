"""What is stored: listing, exporting and deleting it."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import polars as pl
from pydantic import BaseModel, Field

from wayvane.errors import Invalid, Unknown
from wayvane.home import Home
from wayvane.ingest import writing
from wayvane.ingest.kind import Kind
from wayvane.ingest.selection import Export, Selection
from wayvane.local_time import LocalTime
from wayvane.scratch import scratch_folder
from wayvane.store.tables import SHAPES
from wayvane_models.calendars import has_calendar
from wayvane_models.names import folded, similar_names


class Entry(BaseModel):
    names: dict[str, str] = Field(description="A route, airport, hub or city.")
    rows: int
    first: date | LocalTime
    last: date | LocalTime


class Inventory(BaseModel):
    kind: str
    rows: int
    simulated: bool
    set_aside: int = Field(description="Rows that conflicted with others when an upgrade merged their names.")
    entries: list[Entry]


def inventory(home: Home, kind: Kind) -> Inventory:
    store, by = home.observations, SHAPES[kind.name].group
    groups = store.summary(kind.name).select(pl.exclude(by), names=pl.struct(by))
    return Inventory(
        kind=kind.name,
        rows=int(groups["rows"].sum()),
        simulated=store.simulated([kind.name]),
        set_aside=store.count_set_aside(kind.name),
        entries=[Entry(**row) for row in groups.iter_rows(named=True)],
    )


def export(home: Home, kind: Kind, chosen: Export, out: Path) -> int:
    """Write the rows in the columns that an import takes, and return their number."""
    store, count, files = home.observations, 0, list[Path]()
    marks = {"simulated": True} if store.simulated([kind.name]) else {}
    read = store.read_set_aside if chosen.set_aside else store.read_parts
    names = [*(column.name for column in kind.columns if column.is_stored), *["reason"] * chosen.set_aside]
    with scratch_folder() as scratch:
        for rows in read(kind.name, chosen.first, chosen.last, chosen.names(kind.name)):
            table = kind.export(rows.cast({pl.Categorical: pl.String})).select(names)
            files.append(scratch / f"{len(files)}.parquet")
            writing.stage(table.with_columns(**marks), files[-1])
            count += len(table)
        writing.save(pl.scan_parquet(files), out)
    return count


def delete(home: Home, kind: Kind, chosen: Selection, *, dry_run: bool) -> int:
    if not ((named := chosen.names(kind.name)) or (chosen.first and chosen.last)):
        raise Invalid("Deleting needs both the first and the last day, or a name such as an origin or a hub.")
    store = home.observations
    return (store.count if dry_run else store.delete)(kind.name, chosen.first, chosen.last, named)


def set_calendars(home: Home, hubs: Sequence[str], calendars: Sequence[str]) -> list[str]:
    """Of these hubs, or of all. Returns the hubs as they are stored."""
    if unknown := [code for code in calendars if not has_calendar(code.upper())]:
        raise Invalid(f"No holidays are known for {unknown[0]!r}. Use ISO 3166 codes such as CN or AU-NSW.")
    stored = {folded(hub): hub for hub in home.observations.summary("flow")["hub"]}
    if missing := [hub for hub in hubs if folded(hub) not in stored]:
        raise Unknown(f"There is no hub called {missing[0]!r}. {similar_names(missing[0], list(stored.values()))}")
    chosen = [stored[folded(hub)] for hub in hubs] or sorted(stored.values())
    home.observations.set_value("flow", {"hub": chosen}, "calendars", " ".join(calendars).upper())
    return chosen
