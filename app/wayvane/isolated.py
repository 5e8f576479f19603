"""The work that a server hands to its sandbox. Each function opens the home for itself."""

from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from wayvane.errors import Invalid, Problem
from wayvane.home import Home
from wayvane.ingest import catalogue
from wayvane.ingest.faults import FAULT
from wayvane.ingest.importing import import_files
from wayvane.ingest.kinds import KINDS
from wayvane.ingest.limits import UPLOAD
from wayvane.ingest.options import ImportOptions, ReadOptions
from wayvane.ingest.report import Imported
from wayvane.ingest.requests import read_requests
from wayvane.ingest.selection import Export
from wayvane.ingest.sheets import ROW
from wayvane.ingest.together import import_together
from wayvane.settings import Settings

if TYPE_CHECKING:
    from wayvane.training.records import Comparison

_homes: dict[Path, Home] = {}


def import_upload(settings: Settings, kind: str, path: Path, options: ImportOptions) -> Imported:
    limits = UPLOAD._replace(megabytes=settings.max_upload_mb)
    return import_files(_home(settings), KINDS[kind], [("the upload", path)], options.from_query(), limits=limits)


def import_uploads(
    settings: Settings, kind: str, bodies: list[bytes], options: ImportOptions
) -> list[Imported | Problem]:
    limits = UPLOAD._replace(megabytes=settings.max_upload_mb)
    return import_together(_home(settings), KINDS[kind], bodies, options.from_query(), limits)


def read_series(settings: Settings, path: Path, options: ReadOptions, most: int) -> pl.DataFrame:
    options = options.model_copy(update={"set": [*options.set, "hub=Series"]}).from_query()
    limits, named = UPLOAD._replace(rows=most), [("the table", path)]
    sheets = read_requests(KINDS["flow"], named, options, settings.now(), settings.encoding, limits)
    rows = pl.concat(sheet.fields for sheet in sheets)
    for row, fault in rows.filter(pl.col(FAULT).is_not_null()).select(ROW, FAULT).iter_rows():
        raise Invalid(f"Row {row}, {fault['column']}: {fault['value'] or 'the cell'} {fault['cause']}.")
    if (hubs := rows["hub"].n_unique()) > 1:
        raise Invalid(f"The table has {hubs} hubs. Keep one, or import them all.")
    return rows.select("timestamp", "passengers")


def export(settings: Settings, kind: str, chosen: Export, out: Path) -> None:
    catalogue.export(_home(settings), KINDS[kind], chosen, out)


def compare(settings: Settings, task: str, version: str, other: str | None) -> "Comparison":
    from wayvane.tasks import task_named
    from wayvane.training import records

    return records.compare(_home(settings), task_named(task), version, other)


def _home(settings: Settings) -> Home:
    if settings.home not in _homes:
        _homes[settings.home] = Home(settings)
    return _homes[settings.home]
