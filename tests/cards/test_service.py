import io
from datetime import date

import numpy as np
import polars as pl
import pytest

from tests.cards.cities import MONTHS, matrix, months, totals, totals_rows
from tests.helpers import ADMIN, Installation
from wayvane.tasks.cards import TASK
from wayvane.tasks.cards.schemas import CardsAnswer

PATH = "/cards/distribution"
ASKED = {"period": "2021-04", **totals(matrix(15))}
BASE = {"cities": ["Guangzhou", "Foshan"], "transactions": [[90, 10], [30, 70]]}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("cards")) as wayvane:
        wayvane.store("cards", months(14))
        wayvane.train("cards")
        with wayvane.serving() as client:
            yield client


def test_an_answer_meets_the_totals_and_lists_the_largest_flows(client):
    answer = CardsAnswer.model_validate(client.post(PATH, json=ASKED | {"top": 2}).json())
    cells = np.array(answer.transactions)
    assert (answer.period, answer.latest_matrix) == (date(2021, 4, 1), date(2021, 2, 1))
    assert answer.converged
    assert cells.sum(axis=0) == pytest.approx(matrix(15).sum(axis=0))
    assert np.sum(answer.shares, axis=1) == pytest.approx(1, abs=1e-12)
    assert ((answer.ranges.low < cells) & (cells < answer.ranges.high)).all()
    away = ~np.eye(5, dtype=bool)
    assert [flow.transactions for flow in answer.largest_flows] == sorted(cells[away])[:-3:-1]
    assert abs(answer.largest_changes[0].change) == pytest.approx(np.abs(cells - matrix(13))[away].max())


def test_imported_totals_are_met_without_retraining(client):
    csv = totals_rows(17).write_csv()
    client.post("/data/card-totals", content=csv, headers=ADMIN | {"Content-Type": "text/csv"}).raise_for_status()
    answer = client.post(PATH, json={"period": str(MONTHS.start(17))}).json()
    assert np.sum(answer["transactions"], axis=0) == pytest.approx(matrix(17).sum(axis=0))


def test_a_batch_equals_single_answers_and_names_the_cities_of_a_refusal(client):
    items = [ASKED | {"method": "bp"}, ASKED | {"spent": ASKED["spent"] | {"D": 1e6}}, {"issued": {"New": 500}}]
    bp, refused, new = client.post(f"{PATH}/batch", json={"items": items}).json()["items"]
    assert [bp, new] == [client.post(PATH, json=item).json() for item in items[::2]]
    assert (refused["error"]["status"], refused["error"]["cities"]) == (422, ["D"])
    assert new["guessed_cities"] == ["New"]
    assert "guess" in new["warnings"][0]


def test_an_answer_comes_as_csv_with_a_known_cell_as_it_was_given(client):
    response = client.post(PATH, json=ASKED | {"local": {"A": 15_000}}, headers={"Accept": "text/csv"})
    table = pl.read_csv(io.BytesIO(response.content))
    assert len(table) == 25
    assert table.select("issuer", "city", "low", "transactions", "high").row(0) == ("A", "A", 15_000, 15_000, 15_000)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"issued": {"A": -1}}, "issued"),
        ({"issued": {"A": 1e39}}, "issued"),
        ({"period": 2021}, "as text"),
        ({"period": "2001-01-01"}, "No matrix is known"),
        ({"method": "magic"}, "carry-forward"),
        ({"local": {"A": 1}, "known": {"A": {"A": 2}}}, "disagree about A"),
        ({"base": BASE | {"cities": ["A", "A"]}}, "named twice"),
        ({"base": BASE | {"transactions": [[1, 2], [3]]}}, "2 rows of 2"),
        ({"base": BASE | {"transactions": [[0, 0], [0, 0]]}}, "no transactions"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(client, body, cause):
    response = client.post(PATH, json=body)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_a_base_matrix_needs_no_data_or_training(wayvane):
    given = {"issued": {"Guangzhou": 200, "Foshan": 100}, "spent": {"Guangzhou": 212.1, "Foshan": 90.9}}
    with wayvane.serving() as client:
        answer = client.post(PATH, json={"base": BASE} | given).json()
        assert "wayvane import cards" in client.post(PATH, json=given).json()["detail"]
    assert answer["cities"] == ["Foshan", "Guangzhou"]
    assert answer["transactions"] == pytest.approx(np.array([[70, 30], [20, 180]]))
    assert "scaled by -0.990%" in answer["warnings"][0]


def test_the_demos_example_is_answered_from_a_file(wayvane):
    today = date(2026, 3, 10)
    for kind, frame in TASK.demo(today).items():
        wayvane.store(kind, frame)
    example = TASK.endpoints[0].example(today)
    pl.DataFrame([example]).write_ndjson(wayvane.folder / "asked.jsonl")
    wayvane.run("predict", "cards", "asked.jsonl", "-o", "answers.csv")
    table = pl.read_csv(wayvane.folder / "answers.csv")
    assert table["transactions"].sum() == pytest.approx(sum(example["issued"].values()))
