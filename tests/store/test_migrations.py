import sqlite3
import zipfile
from contextlib import closing

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory

from tests.flow.hubs import rows
from tests.helpers import ROOT
from wayvane.store.database import REVISION
from wayvane.store.tables import metadata


def test_the_migrations_build_the_tables_that_the_code_expects(on_each_database):
    with on_each_database.home.database.reading() as connection:
        config = Config(attributes={"connection": connection, "metadata": metadata})
        config.set_main_option("script_location", "wayvane_migrations:.")
        command.check(config)
    assert ScriptDirectory.from_config(config).get_current_head() == REVISION


def test_processes_that_start_together_migrate_once(on_each_database):
    wayvane = on_each_database
    # On PostgreSQL they may be on different machines, and share no home.
    homes = [wayvane.folder / (f"home{n}" if wayvane.settings["database_url"] else "home") for n in range(3)]
    with (
        wayvane.started("jobs", home=homes[0]) as one,
        wayvane.started("jobs", home=homes[1]) as two,
        wayvane.started("jobs", home=homes[2]) as three,
    ):
        assert [process.wait(60) for process in (one, two, three)] == [0, 0, 0], wayvane.log.read_text()
    with wayvane.home.database.reading() as connection:
        assert connection.scalars(sa.text("SELECT version_num FROM alembic_version")).all() == [REVISION]


def test_a_database_from_a_newer_release_is_refused_untouched(on_each_database):
    with on_each_database.home.database.writing("schema") as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    done = on_each_database.run("serve", check=False, timeout=60)
    assert (done.returncode, "newer Wayvane" in done.stderr) == (1, True)
    with on_each_database.home.database.reading() as connection:
        assert connection.scalar(sa.text("SELECT version_num FROM alembic_version")) == "9999"


def test_rows_whose_series_a_restore_lost_get_a_name_and_keep_apart_from_new_ones(wayvane):
    with zipfile.ZipFile(ROOT / "tests/releases/0.1.0/home.zip") as backup:
        backup.extract("wayvane.db", wayvane.settings["home"])
    with closing(sqlite3.connect(wayvane.settings["home"] / "wayvane.db")) as released, released:
        released.execute("DELETE FROM flow_series WHERE id = 1")
    wayvane.store("flow", rows([5], hub="New"))
    assert dict(wayvane.home.observations.read("flow")["hub"].value_counts().rows()) == {
        "Harbour": 200,
        "LOST1": 200,
        "New": 1,
    }
