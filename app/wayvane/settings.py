"""Settings, read from `WAYVANE_*` environment variables."""

import codecs
import secrets
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from filelock import FileLock
from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from tzlocal import get_localzone


def _split(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _codec(name: str) -> str:
    try:
        return codecs.lookup(name).name.replace("-", "_")
    except LookupError:
        raise ValueError("it is not the name of an encoding, such as cp1252 or gb18030") from None


Words = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="WAYVANE_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("wayvane"))
    database_url: SecretStr | None = None
    timezone: ZoneInfo = Field(default_factory=get_localzone)

    host: str = "127.0.0.1"
    admin_key: SecretStr | None = None
    feed_key: SecretStr | None = None
    read_key: SecretStr | None = None
    public_endpoints: Words = []
    public_requests_per_minute: int = Field(600, gt=0)
    trusted_proxies: Words = []
    cors_origins: Words = []
    encoding: Annotated[str, AfterValidator(_codec)] | None = None
    max_upload_mb: int = Field(2048, gt=0)

    retrain_hours: float | None = Field(None, gt=0)
    track_minutes: float = Field(10, gt=0)
    job_lease_seconds: float = Field(60, gt=0)

    def now(self) -> datetime:
        return datetime.now(self.timezone)

    def folder(self, name: str = "") -> Path:
        """The home, or a folder in it, made if need be."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.home / name).mkdir(exist_ok=True)
        return self.home / name

    def url(self) -> str:
        return self.database_url.get_secret_value() if self.database_url else f"sqlite:///{self.database_file}"

    @property
    def database_file(self) -> Path:
        return self.home.absolute() / "wayvane.db"

    @property
    def admin_key_file(self) -> Path:
        return self.home / "admin.key"

    def ensure_admin_key(self) -> str:
        if self.admin_key:
            return self.admin_key.get_secret_value()
        with FileLock(self.folder() / "admin.key.lock"):
            self.admin_key_file.touch(mode=0o600)
            if not self.admin_key_file.read_text().strip():
                self.admin_key_file.write_text(secrets.token_urlsafe(32) + "\n")
            return self.admin_key_file.read_text().strip()
