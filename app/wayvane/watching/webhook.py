"""Posts alerts to the operator's webhook, signed as Standard Webhooks specifies, until it takes them."""

import base64
import hmac
import time
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cached_property
from typing import TYPE_CHECKING, Any

from wayvane.home import Home
from wayvane.logs import log
from wayvane.watching.schemas import Alert

if TYPE_CHECKING:
    import httpx

AT_ONCE = 16
TIMEOUT_SECONDS, LEASE_SECONDS = 5, 20
RETRY_SECONDS = (2, 10, 30, 120, 600, 1800, 3600)
"""The last repeats until the alert expires."""


class Webhook:
    def __init__(self, home: Home) -> None:
        self.watches, self.url, self.key = home.watches, home.settings.webhook_url, home.settings.webhook_key()
        self.threads = ThreadPoolExecutor(AT_ONCE, "webhook")
        self.posting: dict[Future[float | None], int] = {}

    def deliver(self) -> None:
        """For about a second at most. Posts that are under way are taken up by the next call."""
        deadline = time.monotonic() + 1
        while time.monotonic() < deadline:
            due = self.watches.claim_posts(AT_ONCE - len(self.posting), LEASE_SECONDS)
            self.posting |= {self.threads.submit(self._post, alert): alert["id"] for alert in due}
            if not (done := wait(self.posting, 0.2).done):
                return
            self.watches.settle_posts({self.posting.pop(post): post.result() for post in done})

    @cached_property
    def _client(self) -> "httpx.Client":
        import httpx

        return httpx.Client(timeout=TIMEOUT_SECONDS, headers={"Content-Type": "application/json"})

    def _post(self, alert: Mapping[Any, Any]) -> float | None:
        """When to try again, if at all."""
        import httpx

        assert self.url
        body = Alert.of_row(alert).model_dump_json().encode()
        headers = signed(self.key, f"alert_{alert['id']}_{int(alert['raised_at'])}", body)
        try:
            with self._client.stream("POST", self.url.get_secret_value(), content=body, headers=headers) as response:
                if response.is_success:
                    return None
                cause = f"status {response.status_code}"
        except httpx.HTTPError as error:
            cause = type(error).__name__  # its text may hold the URL, which may hold a secret
        log.warning("the webhook did not take an alert", alert=alert["id"], attempt=alert["attempts"], cause=cause)
        return time.time() + RETRY_SECONDS[min(alert["attempts"], len(RETRY_SECONDS)) - 1]


def signed(key: bytes, message_id: str, body: bytes) -> dict[str, str]:
    timestamp = str(int(time.time()))
    signature = base64.b64encode(hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")).decode()
    return {"webhook-id": message_id, "webhook-timestamp": timestamp, "webhook-signature": f"v1,{signature}"}
