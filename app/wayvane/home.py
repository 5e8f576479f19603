"""One installation's stored state: what the commands, the server and the worker all open first."""

from typing import Self

from wayvane.errors import Unknown
from wayvane.registry.registry import Registry
from wayvane.settings import Settings
from wayvane.store.database import Database
from wayvane.store.jobs import Jobs
from wayvane.store.observations import Observations
from wayvane.store.versions import Versions
from wayvane.store.watches import Watches


class Home:
    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.database = Database(self.settings)
        self.observations = Observations(self.database)
        self.registry = Registry(self.settings.folder("models"), Versions(self.database))
        self.jobs, self.watches = Jobs(self.database), Watches(self.database)

    @classmethod
    def in_use(cls) -> Self:
        """For commands that would succeed on nothing in a mistyped home, such as a backup."""
        settings = Settings()
        if settings.database_url or settings.database_file.exists():
            home = cls(settings)
            if home.observations.revision().number or home.registry.versions.live():
                return home
            home.database.close()
        where = "WAYVANE_DATABASE_URL" if settings.database_url else f"WAYVANE_HOME ({settings.home})"
        raise Unknown(f"Nothing has ever been stored here. Is {where} right?")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()
