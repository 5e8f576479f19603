import json
import stat

import httpx
import pytest

from tests.helpers import ADMIN, KEY, Installation, quotes, until
from tests.operations.scenes import REQUEST, with_versions
from wayvane.api.access import Access
from wayvane.errors import Unauthorized
from wayvane.settings import Settings

FEED, READ = ({"Authorization": f"Bearer {key}"} for key in ("the-feed-key", "the-read-key"))
PROXIED = {"X-Forwarded-For": "203.0.113.9"}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    settings = {"feed_key": "the-feed-key", "read_key": "the-read-key", "cors_origins": "https://shop.example"}
    with Installation(tmp_path_factory.mktemp("access"), **settings) as wayvane:
        with_versions(wayvane, 1)
        with wayvane.serving("--no-jobs") as client:
            client.log = wayvane.log
            yield client


@pytest.fixture(scope="module")
def keyless(tmp_path_factory):
    """Of a server without a read key."""
    with Installation(tmp_path_factory.mktemp("keyless"), cors_origins="https://shop.example") as wayvane:
        with_versions(wayvane, 1)
        with wayvane.serving("--no-jobs") as client:
            yield client


def predict(client, **headers):
    return client.post("/fares/predict", json=REQUEST, headers=headers)


def test_every_write_needs_the_admin_key_except_that_the_feed_key_imports(client):
    operations = [
        (method, path.format(kind="fares", task="fares", id=1))
        for path, methods in client.get("/openapi.json").json()["paths"].items()
        for method, operation in methods.items()
        if operation["tags"][0] in ("data", "models") and path not in ("/data", "/models/{task}/report")
    ]
    assert len(operations) > 10
    feeds = ("post", "/data/fares"), ("put", "/hubs/calendars")
    for method, path in operations:
        statuses = [
            client.request(method, path, headers=key).status_code
            for key in ({}, {"Authorization": "Bearer x"}, READ, FEED)
        ]
        assert statuses == [401, 401, 403, 422 if (method, path) in feeds else 403], (method, path)
    assert client.post("/data/fares", content=quotes().write_csv(), headers=FEED).is_success


def test_without_a_read_key_only_direct_requests_on_this_machine_may_read(keyless):
    outside = PROXIED, {"Via": "1.1 proxy"}, {"Host": "rebound.example:8000"}
    assert [predict(keyless, **headers).status_code for headers in ({}, *outside)] == [200, 401, 401, 401]


def test_with_a_read_key_every_read_needs_it(client):
    for outside in ({}, PROXIED):
        assert [predict(client, **outside, **key).status_code for key in ({}, FEED, READ, ADMIN)] == [
            401,
            403,
            200,
            200,
        ]
        assert client.get("/health", headers=outside).json() == {"status": "ok"}
        assert [client.get(path, headers=outside).status_code for path in ("/ready", "/metrics", "/data")] == [
            200,
            401,
            401,
        ]
    assert "tasks" in client.get("/health", headers=PROXIED | READ).json()


def test_a_server_that_listens_beyond_loopback_trusts_no_request(tmp_path):
    access = Access(Settings(home=tmp_path, host="0.0.0.0"))
    assert isinstance(access.refusal({"headers": [(b"host", b"127.0.0.1")]}, "read"), Unauthorized)


def test_only_listed_origins_reach_a_loopback_service_from_a_page(keyless):
    client = keyless
    assert predict(client, Origin="https://elsewhere.example").status_code == 403
    assert predict(client, Origin="null").status_code == 403
    assert client.get("/fares/predict", params=REQUEST, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert predict(client, Origin=str(client.base_url).rstrip("/")).status_code == 200
    assert (
        predict(client, Origin="https://shop.example").headers["access-control-allow-origin"] == "https://shop.example"
    )


@pytest.mark.parametrize(("proxies", "statuses"), [(None, [422, 429, 429]), ("127.0.0.1", [422, 429, 422])])
def test_a_public_endpoint_is_limited_by_client_whose_address_only_a_named_proxy_can_give(wayvane, proxies, statuses):
    settings = {"public_endpoints": "/fares/advice", "public_requests_per_minute": 1, "trusted_proxies": proxies}
    with wayvane.serving("--no-jobs", **settings) as client:

        def statuses_of(attempt):
            senders = (f"203.0.113.{attempt + n}" for n in (0, 0, 1))
            return [
                client.post("/fares/advice", json={}, headers={"X-Forwarded-For": ip}).status_code for ip in senders
            ]

        assert statuses_of(1) == statuses
        assert client.post("/fares/advice/batch", json={}, headers=PROXIED).status_code == 401


def test_without_a_set_key_one_is_made_that_only_the_owner_reads(tmp_path):
    with Installation(tmp_path, admin_key=None) as wayvane, wayvane.serving("--no-jobs") as client:
        file = tmp_path / "home/admin.key"
        key = file.read_text().strip()
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert client.get("/models", headers={"Authorization": f"Bearer {key}"}).is_success
        assert client.get("/models", headers={"Authorization": "Bearer"}).status_code == 401
    assert key not in wayvane.log.read_text()


def test_logs_are_json_with_the_request_id_and_no_key(client):
    assert (
        client.get("/jobs", params={"limit": KEY}, headers=ADMIN | {"X-Request-ID": "trace-7"}).headers["x-request-id"]
        == "trace-7"
    )
    until(lambda: "trace-7" in client.log.read_text())
    lines = [json.loads(line) for line in client.log.read_text().splitlines()]
    assert [(line["path"], line["status"]) for line in lines if line.get("request_id") == "trace-7"] == [("/jobs", 422)]
    assert KEY not in client.log.read_text()


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        *(
            ("/fares/advice", f'{{"origin":"A","destination":"B","departure_date":"2026-12-01","price":{n}}}', 422)
            for n in ("NaN", "1e999", "1e39")
        ),
        ("/fares/predict", "[" * 100_000, 422),
        ("/fares/predict/batch", "[" * 100_000, 422),
        ("/fares/predict/batch", json.dumps({"items": [0] * 10_001}), 413),
        ("/fares/predict", " " * (2 << 20), 413),
        ("/nowhere", "{}", 404),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_odd_and_oversized_bodies_get_a_problem_document(keyless, path, body, status):
    refusal = keyless.post(path, content=body)
    assert (refusal.status_code, refusal.json()["status"]) == (status, status)
    assert refusal.headers["content-type"] == "application/problem+json"


def test_pages_of_listed_origins_can_read_the_headers_that_they_need(keyless):
    exposed = predict(keyless, Origin="https://shop.example").headers["access-control-expose-headers"]
    assert {"ETag", "Retry-After", "Location", "X-Request-ID"} <= set(exposed.split(", "))


def test_a_long_batch_lets_others_through_and_ends_when_its_client_leaves(client, monkeypatch):
    monkeypatch.setitem(client.headers, "Authorization", READ["Authorization"])
    history = [{"timestamp": f"2026-01-{day:02}", "passengers": day % 7 + 9} for day in range(1, 29)]
    with pytest.raises(httpx.ReadTimeout):
        client.post("/flow/forecast/batch", json={"items": [{"history": history}] * 10_000}, timeout=1)
    assert client.post("/fares/predict/batch", json={"items": [REQUEST]}, timeout=10).is_success
    until(lambda: '"path":"/flow/forecast/batch","status":422' in client.log.read_text(), 10)
