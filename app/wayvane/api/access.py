"""Who may do what."""

import hmac
import ipaddress
import time
from collections import Counter
from functools import lru_cache
from typing import Literal, get_args
from urllib.parse import urlsplit

from fastapi.security import HTTPBearer
from starlette.types import Scope

from wayvane.errors import Forbidden, Problem, TooFast, Unauthorized
from wayvane.settings import Settings

Role = Literal["admin", "feed", "watch", "read"]
ROLES: tuple[Role, ...] = get_args(Role)
MAX_CLIENTS = 100_000
PROXY_HEADERS = frozenset(
    [b"forwarded", b"via", b"x-forwarded-for", b"x-forwarded-host", b"x-forwarded-proto", b"x-real-ip"]
)
BEARER = HTTPBearer(auto_error=False, scheme_name="key", description="The admin, feed, watch or read key.")


@lru_cache(64)
def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Access:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.keys: dict[Role, bytes] = {"admin": settings.ensure_admin_key().encode()}
        for role in ("feed", "watch", "read"):
            if key := getattr(settings, f"{role}_key"):
                self.keys[role] = key.get_secret_value().encode()
        self.trusts_local = is_loopback(settings.host) and not settings.read_key
        self.minute_ends = 0.0
        self.calls = Counter[str]()

    def require(self, scope: Scope, role: Role) -> None:
        """The admin key does for every role. Until a read key is set, reading needs none on this machine."""
        if problem := self.refusal(scope, role):
            raise problem

    def require_for_prediction(self, scope: Scope, path: str) -> None:
        if problem := self.refusal(scope, "read"):
            if path not in self.settings.public_endpoints:
                raise problem
            self._count(scope)

    def roles_of_key(self, headers: dict[bytes, bytes]) -> list[Role]:
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        if not key or scheme.lower() != b"bearer":
            return []
        return [name for name, known in self.keys.items() if hmac.compare_digest(key.strip(), known)]

    def refusal(self, scope: Scope, role: Role) -> Problem | None:
        headers = dict(scope["headers"])
        held = self.roles_of_key(headers)
        if role in held or "admin" in held:
            return None
        if role == "read" and self._is_local(headers):
            if self._is_from_another_site(headers):
                return Forbidden("A page of another origin made this request. List it in WAYVANE_CORS_ORIGINS.")
            return None
        if held:
            return Forbidden(f"This needs the {role} key, not the {held[0]} key.")
        where = " It is WAYVANE_ADMIN_KEY, or else in the file admin.key in Wayvane's home." * (role == "admin")
        needed = role if role == "admin" else f"{role} key or the admin"
        return Unauthorized(f"Send the {needed} key as `Authorization: Bearer KEY`.{where}")

    def _is_local(self, headers: dict[bytes, bytes]) -> bool:
        """A proxy's request is not local, and nor is one to a name that has been rebound to 127.0.0.1."""
        direct = PROXY_HEADERS.isdisjoint(headers)
        return self.trusts_local and direct and _names_loopback(headers.get(b"host", b"localhost"))

    def _is_from_another_site(self, headers: dict[bytes, bytes]) -> bool:
        if origin := headers.get(b"origin"):
            listed = {origin.decode("latin-1"), "*"}.intersection(self.settings.cors_origins)
            return not listed and origin.partition(b"://")[2] != headers.get(b"host")
        return headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site")

    def _count(self, scope: Scope) -> None:
        now, client = time.monotonic(), scope["client"][0] if scope.get("client") else ""
        if now >= self.minute_ends:
            self.minute_ends, self.calls = now + 60, Counter()
        if len(self.calls) >= MAX_CLIENTS and client not in self.calls:
            client = "all others"
        self.calls[client] += 1
        if self.calls[client] > self.settings.public_requests_per_minute:
            raise TooFast(f"Without a key, a client gets {self.settings.public_requests_per_minute} requests a minute.")


@lru_cache(64)
def _names_loopback(host: bytes) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host.decode()}").hostname or "")
    except ValueError:
        return False
