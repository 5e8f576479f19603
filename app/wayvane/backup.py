"""A consistent copy of the embedded home in one file, taken while it is in use, and its restoring."""

import os
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

from wayvane.errors import Conflict, Invalid
from wayvane.home import Home
from wayvane.registry.artifacts import Damaged
from wayvane.scratch import scratch_folder
from wayvane.settings import Settings
from wayvane.store.locks import suspension_deferred

DATABASE = "wayvane.db"


def back_up(home: Home, target: Path) -> None:
    """Keys are left out. Without a live artifact, the rest is saved under another name, and the backup fails."""
    _require_embedded(home.settings)
    if target.exists():
        raise Conflict(f"{target} exists. Choose another name.")
    # The lock keeps versions from being published or pruned between the two copies.
    with scratch_folder(target.parent) as scratch, suspension_deferred(), home.registry.lock:
        snapshot, draft = scratch / DATABASE, scratch / "backup.zip"
        with home.database.reading() as connection, closing(sqlite3.connect(snapshot)) as copy:
            connection.connection.backup(copy)
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.write(snapshot, DATABASE)
                for path in home.registry.root.glob("*/[!.]*/**/*"):
                    archive.write(path, path.relative_to(home.settings.home))
            os.fsync(file)
        try:
            for task, (version, _) in home.registry.versions.live().items():
                home.registry.verified(task, version)
        except Damaged as damage:
            rest = draft.replace(target.with_stem(f"{target.stem}-incomplete"))
            raise Damaged(f"The backup is incomplete. {damage.detail} All the rest is in {rest}.") from None
        draft.rename(target)


def restore(settings: Settings, source: Path) -> None:
    """Only into a home without a database, so that nothing is overwritten."""
    _require_embedded(settings)
    if settings.database_file.exists():
        raise Conflict(f"{settings.home} already has a database. Move it away, or set another WAYVANE_HOME.")
    with scratch_folder(settings.folder()) as scratch:
        try:
            with zipfile.ZipFile(source) as archive:
                archive.getinfo(DATABASE)
                archive.extractall(scratch)
        except (zipfile.BadZipFile, KeyError) as error:
            raise Invalid(f"{source} is not a whole Wayvane backup: {error}") from None
        (scratch / "models").mkdir(exist_ok=True)
        shutil.copytree(scratch / "models", settings.folder("models"), dirs_exist_ok=True)
        for leftover in settings.home.glob(f"{DATABASE}-*"):  # another database's journal would corrupt this one
            leftover.rename(leftover.with_name(f"old-{leftover.name}"))
        (scratch / DATABASE).rename(settings.database_file)


def _require_embedded(settings: Settings) -> None:
    if settings.database_url:
        raise Conflict(
            "With WAYVANE_DATABASE_URL set, use the database's own tools, and copy the home's models folder."
        )
