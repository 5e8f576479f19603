"""Settings, read from `WAYVANE_*` environment variables."""

import base64
import codecs
import secrets
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from filelock import FileLock
from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from tzlocal import get_localzone


def _split(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _codec(name: str) -> str:
    try:
        return codecs.lookup(name).name.replace("-", "_")
    except LookupError:
        raise ValueError("it is not the name of an encoding, such as cp1252 or gb18030") from None


def _web_address(url: SecretStr) -> SecretStr:
    if (parts := urlsplit(url.get_secret_value())).scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it is not an http:// or https:// URL")
    return url


def _signing_secret(secret: SecretStr) -> SecretStr:
    with suppress(ValueError):
        if _decoded(secret):
            return secret
    raise ValueError("it is not whsec_ and base64. Make one with: echo whsec_$(openssl rand -base64 32)")


def _decoded(secret: SecretStr) -> bytes:
    text = secret.get_secret_value().removeprefix("whsec_").rstrip("=")
    return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)


Words = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="WAYVANE_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("wayvane"))
    database_url: SecretStr | None = None
    timezone: ZoneInfo = Field(default_factory=get_localzone)

    host: str = "127.0.0.1"
    admin_key: SecretStr | None = None
    feed_key: SecretStr | None = None
    watch_key: SecretStr | None = None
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

    webhook_url: Annotated[SecretStr, AfterValidator(_web_address)] | None = None
    webhook_secret: Annotated[SecretStr, AfterValidator(_signing_secret)] | None = None

    @model_validator(mode="after")
    def _webhook_is_signed(self) -> Self:
        if self.webhook_url and not self.webhook_secret:
            raise ValueError("WAYVANE_WEBHOOK_URL needs WAYVANE_WEBHOOK_SECRET, with which alerts are signed")
        return self

    def webhook_key(self) -> bytes:
        return _decoded(self.webhook_secret) if self.webhook_secret else b""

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
