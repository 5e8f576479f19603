"""Small requests that stand for much work are refused before it, and the largest that are allowed are answered."""

import gzip
import io
import zipfile
from datetime import date, timedelta

import polars as pl
import psutil
import pytest
import xlsxwriter

from tests.cards.cities import months
from tests.helpers import ADMIN, Installation, many_quotes, quotes
from tests.operations.scenes import REQUEST, with_versions


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("costs")) as wayvane:
        wayvane.store("fares", many_quotes(100))
        wayvane.store("fares", quotes(query_date="2019-01-05", departure_date="2019-02-01"))
        wayvane.store("cards", months(3))
        with_versions(wayvane, 1)
        with wayvane.serving("--no-jobs") as client:
            client.headers.update(ADMIN)
            yield client
            assert psutil.Process(client.process.pid).memory_info().rss < 1 << 30


def workbook(stray, stated=None):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([quotes().columns, *quotes().rows()]):
            sheet.write_row(number, 0, row)
        sheet.write(stray, "x")
    with zipfile.ZipFile(file) as honest, zipfile.ZipFile(out := io.BytesIO(), "w") as copy:
        for name in honest.namelist():
            copy.writestr(name, honest.read(name).replace(f"A1:{stray}".encode(), f"A1:{stated or stray}".encode()))
    return out.getvalue()


def parquet(rows, **columns):
    quotes(**columns).lazy().join(pl.LazyFrame().select(n=pl.repeat(0, rows)), how="cross").sink_parquet(
        file := io.BytesIO()
    )
    return file.getvalue()


@pytest.mark.parametrize("path", ["/data/fares", "/fares/advice/file"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: workbook("XFD1048576"), "XFD1048576"),
        (lambda: workbook("XFD1048576", stated="H2"), "limit"),
        (lambda: workbook("AZ1048576", stated="H2"), "memory"),
        (lambda: gzip.compress(b"[" + b"{}," * 20_000_000 + b"{}]", 1), "JSON Lines"),
        (lambda: parquet(30_000, airline="x" * 100_000), "unpacks to more"),
    ],
    ids=["stray cell", "hidden stray cell", "hidden nearer cell", "json", "parquet"],
)
def test_a_small_file_that_unfolds_is_refused(client, path, content, cause):
    refusal = client.post(path, content=content())
    assert (refusal.status_code, cause in refusal.json()["detail"]) == (413, True), refusal.text
    assert client.post("/data/fares", content=quotes().write_csv()).is_success


def test_bodies_of_many_values_or_many_faults_are_refused(client):
    assert client.post("/fares/predict/batch", content=b'{"items":[' + b"[]," * 9_000_000 + b"[]]}").status_code == 413
    nulls = {"cities": list(map(str, range(500))), "transactions": [[None] * 500] * 500}
    assert (
        client.post("/cards/distribution", json={"base": nulls}).json()["errors"][0]["field"] == "base.transactions.0.0"
    )
    assert client.post("/flow/forecast", json=dict.fromkeys(map(str, range(20_000)), 0)).status_code == 422


def test_a_batch_is_refused_by_the_size_of_its_answers_or_the_years_that_it_spans(client):
    year = REQUEST | {"departure_to": "2027-11-06", "horizon_days": 14}
    cities = {"issued": {f"City {n}": 9 for n in range(1980)}}
    months_apart = [REQUEST | {"as_of": str(date(2026, 1, 1) - timedelta(30 * n))} for n in range(480)]
    for path, items in (
        ("fares/predict", [year] * 2500),
        ("cards/distribution", [cities] * 10),
        ("fares/predict", months_apart),
    ):
        assert client.post(f"/{path}/batch", json={"items": items}).status_code == 413


def test_a_batch_keeps_its_order_across_stretches_and_parts(client):
    days = [str(date(2026, 11, 6) - timedelta(n * 37 % 90)) for n in range(40)]
    items = [REQUEST | {"as_of": day, "departure_to": "2027-08-01", "horizon_days": 14} for day in days]
    items[3:3] = [{}, 7]
    answers = client.post("/fares/predict/batch", json={"items": items}).json()["items"]
    singles = [client.post("/fares/predict", json=item).json() for item in items]
    assert [each.get("departures") for each in answers] == [each.get("departures") for each in singles]
    assert client.post("/fares/predict/batch", json={"items": []}).json() == {"items": []}


def test_a_large_answer_arrives_whole(client):
    answer = client.post("/cards/distribution", json={"issued": {f"City {n}": 9 for n in range(500)}}).json()
    assert (len(answer["shares"]), len(answer["ranges"]["high"][-1])) == (505, 505)
