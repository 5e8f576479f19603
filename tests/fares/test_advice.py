from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from tests.helpers import TODAY, quotes
from wayvane.tasks.fares.advice_schemas import AdviceAnswer
from wayvane_models.advice.episodes import GONE_COST, Waits
from wayvane_models.fares.data.history import FareHistory
from wayvane_models.fares.data.keys import day_number, series_of
from wayvane_models.fares.simulator import simulate_fares

FLIGHT = {"origin": "PEK", "destination": "SHA", "flight_number": "CA1831", "as_of": str(TODAY)}
TRIP = FLIGHT | {"departure_date": str(TODAY + timedelta(35))}
SIMULATED = simulate_fares(TODAY)


def answers(client, **request):
    items = [FLIGHT | {"departure_date": str(TODAY + timedelta(lead))} | request for lead in range(8, 45)]
    return client.post("/fares/advice/batch", json={"items": items}).json()["items"]


def test_the_reason_and_the_figures_agree_with_the_action(client):
    every = answers(client)
    assert {answer["action"] for answer in every} == {"buy", "wait"}
    for answer in map(AdviceAnswer.model_validate, every):
        assert answer.reason.lower().startswith(answer.action)
        assert f"{answer.loss_probability:.0%}" in answer.reason
        assert answer.price_history[-1].price == answer.price
        if answer.action == "wait":
            assert answer.expected_saving > 0
            assert answer.target_price < answer.price
            assert answer.look_again > TODAY
            assert answer.track_record["mean_saving"] > 0
        else:
            assert answer.target_price is answer.look_again is None


def test_more_caution_waits_less(client):
    low, normal, high = (
        sum(a["action"] == "wait" for a in answers(client, caution=c)) for c in ("low", "normal", "high")
    )
    assert low >= normal >= high
    assert low > high


def test_a_dear_quote_is_high_and_worth_waiting_on_and_a_bargain_is_not(client):
    low, high = client.get("/fares/advice", params=TRIP).json()["typical_range"]
    dear, bargain = (client.post("/fares/advice", json=TRIP | {"price": p}).json() for p in (high * 1.5, low * 0.7))
    assert (dear["price_level"], dear["action"], dear["percentile"] > 85) == ("high", "wait", True)
    assert (bargain["price_level"], bargain["action"], bargain["percentile"] < 15) == ("low", "buy", True)


def test_on_the_last_day_there_is_no_waiting(client):
    answer = client.post("/fares/advice", json=TRIP | {"buy_by": str(TODAY), "price": 5000}).json()
    assert (answer["action"], answer["drop_probability"]) == ("buy", 0)
    assert client.post("/fares/advice", json=TRIP | {"buy_by": "2026-01-01"}).status_code == 422


def test_a_route_without_history_gets_cautious_advice_if_a_price_is_given(client):
    unknown = TRIP | {"origin": "LIM"}
    assert "`price`" in client.post("/fares/advice", json=unknown).json()["detail"]
    answer = AdviceAnswer.model_validate(client.post("/fares/advice", json=unknown | {"price": 80}).json())
    assert (answer.action, answer.drop_probability, "no history" in answer.reason) == ("buy", None, True)


def test_cheaper_departures_within_the_window_come_cheapest_first(ask):
    prices = {7: 100, 8: 850, 9: 950, 10: 900, 12: 700, 13: 100}
    fares = quotes(*({"departure_date": f"2026-11-{day:02}", "price": price} for day, price in prices.items()))
    cheaper = ask("advice", fares, departure_date="2026-11-10", flex_days=2)["cheaper_departures"]
    assert [(each["departure_date"].day, each["saving"]) for each in cheaper] == [(12, 200), (8, 50)]


@pytest.mark.parametrize("days_ago", [0, 1, 3])
def test_one_tripled_quote_does_not_drive_the_advice(ask, days_ago):
    for lead in (12, 25, 40):
        departure = TODAY + timedelta(lead)
        trip = FLIGHT | {"departure_date": departure}
        usual = ask("advice", SIMULATED, **trip)
        odd = pl.when(departure_date=departure, query_date=TODAY - timedelta(days_ago), flight_number="CA1831")
        glitched = SIMULATED.with_columns(pl.col("price") * odd.then(3).otherwise(1))
        answer = ask("advice", glitched, **trip, price=usual["price"])
        assert answer["expected_saving"] == pytest.approx(usual["expected_saving"], abs=0.04 * usual["price"])
        assert answer["typical_range"] == usual["typical_range"]


@pytest.mark.parametrize(("later", "cost"), [({"sold_out": True}, 800 * GONE_COST), ({"origin": "CAN"}, 800)])
def test_a_flight_that_is_gone_counts_against_waiting_and_a_day_unseen_does_not(later, cost):
    fares = quotes({}, {"query_date": "2026-11-07", "price": 800}, later | {"query_date": "2026-11-09"})
    history = FareHistory(fares.with_columns(pl.selectors.ends_with("_date").str.to_date()))
    waits = Waits.sample(history.quotes, day_number(TODAY), history.days[-1], 100)
    (ours,) = (series for series, offer in enumerate(history.quotes.labels) if offer.market.origin == "PEK")
    to_the_eve = (waits.choices.ahead == 3) & (series_of(waits.choices.keys) == ours)
    ratio = waits.episodes.cost_of_waiting(np.ones(len(waits.choices), bool)) / waits.episodes.offered
    assert ratio[to_the_eve][0] == pytest.approx(cost / 900)


def test_reasons_come_in_the_language_asked_for_which_caches_keep_apart(client):
    english, chinese = (
        client.get("/fares/advice", params=TRIP, headers={"Accept-Language": a}) for a in ("en", "zh-CN")
    )
    assert ("CN¥" in english.json()["reason"], "建议" in chinese.json()["reason"]) == (True, True)
    assert english.json()["reason_code"] == chinese.json()["reason_code"]
    assert english.headers["ETag"] != chinese.headers["ETag"]
    assert "accept-language" in english.headers["Vary"].lower()


def test_a_route_whose_price_never_moves_is_bought(ask):
    answer = ask("advice", SIMULATED.with_columns(price=200.0), departure_date=TODAY + timedelta(35))
    assert (answer["action"], answer["reason_code"], answer["drop_probability"] < 0.02) == ("buy", "steady_price", True)


def test_a_surge_across_the_route_stops_the_waiting(ask):
    surged = SIMULATED.with_columns(pl.col("price") * pl.when(pl.col("query_date") >= TODAY).then(2).otherwise(1))
    every = [ask("advice", surged, departure_date=TODAY + timedelta(lead)) for lead in (20, 30, 40)]
    assert {answer["action"] for answer in every} == {"buy"}
