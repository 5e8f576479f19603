"""A consistent copy of the embedded home in one file, taken while it is in use, and its restoring."""

import shutil
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from wayvane.errors import Conflict, Invalid
from wayvane.home import Home
from wayvane.settings import Settings

DATABASE = "wayvane.db"


def back_up(home: Home, target: Path) -> None:
    """Keys are left out."""
    _require_embedded(home.settings)
    if target.exists():
        raise Conflict(f"{target} exists. Choose another name.")
    # The lock keeps versions from being published or pruned between the two copies.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".wayvane-") as scratch, home.registry.lock:
        snapshot, draft = Path(scratch, DATABASE), Path(scratch, "backup.zip")
        with home.database.reading() as connection, closing(sqlite3.connect(snapshot)) as copy:
            connection.connection.backup(copy)
        draft.touch(mode=0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(snapshot, DATABASE)
            for path in home.registry.root.glob("*/[!.]*/**/*"):
                archive.write(path, path.relative_to(home.settings.home))
        draft.rename(target)


def restore(settings: Settings, source: Path) -> None:
    """Only into a home without a database, so that nothing is overwritten."""
    _require_embedded(settings)
    if settings.database_file.exists():
        raise Conflict(f"{settings.home} already has a database. Move it away, or set another WAYVANE_HOME.")
    with tempfile.TemporaryDirectory(dir=settings.folder(), prefix=".restoring-") as scratch:
        try:
            with zipfile.ZipFile(source) as archive:
                archive.getinfo(DATABASE)
                archive.extractall(scratch)
        except (zipfile.BadZipFile, KeyError) as error:
            raise Invalid(f"{source} is not a whole Wayvane backup: {error}") from None
        Path(scratch, "models").mkdir(exist_ok=True)
        shutil.copytree(Path(scratch, "models"), settings.folder("models"), dirs_exist_ok=True)
        for leftover in settings.home.glob(f"{DATABASE}-*"):  # another database's journal would corrupt this one
            leftover.rename(leftover.with_name(f"old-{leftover.name}"))
        Path(scratch, DATABASE).rename(settings.database_file)


def _require_embedded(settings: Settings) -> None:
    if settings.database_url:
        raise Conflict(
            "With WAYVANE_DATABASE_URL set, use the database's own tools, and copy the home's models folder."
        )
