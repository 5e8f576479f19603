"""Matrices in money, with unknown and corrected cells."""

import numpy as np
import polars as pl
import pytest

from tests.cards.cities import MONTHS, NAMES, matrix, months, totals, totals_rows
from tests.ingest.files import stored
from wayvane.tasks.cards.schemas import CardsAnswer
from wayvane_models.cards import History, Model, Query, predict

MARCH = "period,issuer,city,transactions\n2026-03,A,A,900\n2026-03,A,B,100\n2026-03,B,A,50\n2026-03,B,B,700\n"


def cents(amounts):
    return np.round(np.multiply(amounts, 100)).astype(int)


def test_amounts_meet_their_totals_to_the_cent_and_net_positions_cancel(wayvane):
    wayvane.store("cards", months(14).with_columns(amount=(pl.col("transactions") * 2.37).round(2)))
    wayvane.train("cards")
    truth = (matrix(14) * 2.37).round(2)
    with wayvane.serving("--no-jobs") as client:
        response = client.post("/cards/distribution", json={"measure": "amount", **totals(truth)})
    answer = CardsAnswer.model_validate(response.json())
    assert cents(answer.amounts) / 100 == pytest.approx(np.array(answer.amounts), abs=1e-9)
    for axis in (0, 1):
        assert cents(answer.amounts).sum(axis).tolist() == cents(truth).sum(axis).tolist()
    assert cents(answer.net).tolist() == (cents(truth).sum(0) - cents(truth).sum(1)).tolist()
    assert np.all((np.array(answer.ranges.net_low) <= answer.net) & (np.array(answer.ranges.net_high) >= answer.net))


def test_an_unknown_cell_is_not_zero(wayvane):
    wayvane.load("cards", MARCH)
    wayvane.load("cards", MARCH.replace("-03", "-04").replace("900", "n/a"))
    found = predict(Model(), History(wayvane.home.observations.read("cards")), Query())
    assert found.transactions[0] == pytest.approx([900, 100], rel=0.05)


def test_a_correction_changes_only_what_it_names(wayvane):
    wayvane.load("cards", MARCH)
    wayvane.load("cards", "period,issuer,city,transactions\n2026-03,A,B,120")
    assert stored(wayvane, "cards", "transactions") == [(900,), (120,), (50,), (700,)]


def test_totals_dated_at_the_months_end_belong_to_its_matrix():
    history = History(months(6), totals_rows(6).with_columns(pl.col("period").dt.month_end()))
    found = predict(Model(), history, Query(period=MONTHS.start(6)))
    assert found.transactions.sum(0) == pytest.approx(matrix(6, len(NAMES)).sum(0))
