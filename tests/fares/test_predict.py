from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import ADMIN, TODAY, quotes, without_stamp
from wayvane.errors import Invalid
from wayvane.tasks.fares.predict import FaresAnswer
from wayvane_models.fares.simulator import simulate_fares

ROUTE = {"origin": "PEK", "destination": "SHA", "as_of": str(TODAY)}
FLIGHT = ROUTE | {"flight_number": "CA1831"}
SIMULATED = simulate_fares(TODAY, days=40)


def current_prices(answer):
    return [departure.get("current_price") for departure in answer["departures"]]


def test_the_default_answer_has_28_ordered_forecasts_and_names_the_cheapest(client):
    answer = client.post("/fares/predict", json=ROUTE).json()
    FaresAnswer.model_validate(answer)
    days = [day for departure in answer["departures"] for day in departure["days"]]
    assert len(days) == 28
    assert all(0 < day["p10"] <= day["p50"] <= day["p90"] for day in days)
    assert answer["cheapest"]["price"] == min(day["p50"] for day in days)
    assert answer["model"]["method"] == "ladder"
    assert answer["model"]["trained_through"] == str(TODAY)


def test_get_post_and_batch_agree_and_a_failed_item_keeps_its_place(client):
    single = client.post("/fares/predict", json=FLIGHT).json()
    others = [ROUTE | {"origin": "BJS"}, ROUTE | {"origin": "XXX"}, FLIGHT, ROUTE | {"horizon_days": 15}]
    items = client.post("/fares/predict/batch", json={"items": others}).json()["items"]
    assert client.get("/fares/predict", params=FLIGHT).json() == single == items[2]
    assert [item.get("error", {}).get("status") for item in items] == [None, 404, None, 422]


def test_a_cache_may_reuse_an_answer_while_it_is_the_same(client):
    tag = client.get("/fares/predict", params=FLIGHT).headers["etag"]
    assert client.get("/fares/predict", params=FLIGHT, headers={"If-None-Match": tag}).status_code == 304
    assert client.get("/fares/predict", params=ROUTE, headers={"If-None-Match": tag}).status_code == 200


@pytest.mark.parametrize("method", ["unchanged", "ladder", "dc-airfare", "stacking"])
def test_each_method_answers_by_name_and_alone_as_in_a_batch(client, method):
    request = ROUTE | {"method": method}
    answer = client.post("/fares/predict", json=request).json()
    batch = client.post("/fares/predict/batch", json={"items": [FLIGHT | {"method": method}, request]}).json()
    assert answer["model"]["method"] == method
    assert batch["items"][1] == answer


def test_what_a_method_does_not_cover_gets_the_default_and_a_warning(client):
    far = FLIGHT | {"departure_date": str(TODAY + timedelta(30))}
    answer = client.post("/fares/predict", json=far | {"method": "dc-airfare"}).json()
    assert answer["departures"] == client.post("/fares/predict", json=far).json()["departures"]
    assert "dc-airfare covers only" in answer["warnings"][-1]


def test_a_question_about_the_past_is_answered_from_the_store_as_it_was_then(client, ask):
    request = FLIGHT | {"as_of": str(TODAY - timedelta(30))}
    then = ask("fares", simulate_fares(TODAY - timedelta(30), days=33), **request)
    answer = FaresAnswer.model_validate(client.post("/fares/predict", json=request).json())
    assert answer.departures == FaresAnswer.model_validate(then).departures


def test_a_server_imports_neither_torch_nor_pickled_weights(client, trained):
    client.post("/fares/predict", json=FLIGHT | {"method": "dc-airfare"}).raise_for_status()
    files = {path.suffix for path in (trained.home.registry.root / "fares").rglob("*") if path.is_file()}
    assert files == {".json", ".onnx"}
    if (maps := Path(f"/proc/{client.process.pid}/maps")).exists():
        assert "libtorch" not in maps.read_text()


@given(
    days_ago=st.integers(1, 30),
    seed=st.integers(0, 99),
    who=st.sampled_from([{}, {"airline": "CA"}, {"flight_number": "1831"}, {"origin": "BJS"}]),
)
def test_nothing_after_as_of_changes_an_answer(ask, days_ago, seed, who):
    as_of = TODAY - timedelta(days_ago)
    past, future = SIMULATED.filter(pl.col("query_date") <= as_of), SIMULATED.filter(pl.col("query_date") > as_of)
    future = future.sample(fraction=0.7, seed=seed).with_columns(pl.col("price") * 3)
    other = pl.concat([past, future, future.with_columns(flight_number=pl.lit("CA7"), currency=pl.lit("USD"))])
    request = who | {"as_of": as_of, "departure_date": as_of + timedelta(3 + seed % 30)}
    assert ask("fares", other, **request) == ask("fares", past, **request)
    assert ask("advice", other, **request, price=900, flex_days=3) == ask(
        "advice", past, **request, price=900, flex_days=3
    )


def test_a_flight_an_airline_a_route_and_a_pair_of_cities_each_have_their_lowest_fare(ask):
    fares = quotes(
        {"price": 900},
        {"flight_number": "1557", "price": 800},
        {"airline": "MU", "flight_number": "5104", "price": 700},
        {"origin": "PKX", "destination": "PVG", "price": 600, "query_date": "2026-11-05"},
    )

    def price(**who):
        return current_prices(ask("fares", fares, departure_date="2026-11-10", **who))

    assert price(flight_number="ca 1831") == [900]
    assert price(airline="ca") == [800]
    assert price() == [700]
    assert price(origin="BJS", destination=["SHA", "PVG"]) == [600]
    assert price(origin="BJS") == [700], "SHA is a stored airport, so it does not stand for Shanghai"


def test_a_flight_first_seen_today_is_forecast_a_year_out(ask):
    far = str(TODAY + timedelta(365))
    (departure,) = ask("fares", quotes(departure_date=far), departure_date=far, horizon_days=14)["departures"]
    assert len(departure["days"]) == 14
    assert all(600 < day["p50"] < 1350 for day in departure["days"])


def test_currencies_cabins_and_stays_are_never_pooled(ask):
    fares = quotes(
        {},
        {"currency": "USD", "price": 120},
        {"cabin": "Business", "price": 3000},
        {"return_date": "2026-11-17", "price": 1500},
    )
    one = {"departure_date": "2026-11-10"}
    assert isinstance(ask("fares", fares, **one), Invalid)
    assert "CNY, USD" in ask("fares", fares, **one).detail
    assert current_prices(ask("fares", fares, currency="cny", **one)) == [900]
    assert current_prices(ask("fares", fares, cabin="business", **one)) == [3000]
    assert current_prices(ask("fares", fares, nights=7, **one)) == [1500]


@pytest.mark.parametrize(
    ("today", "reason"),
    [
        ([{"sold_out": True, "price": None}], "gone"),
        ([{"flight_number": "1557"}], None),
        ([{"departure_date": "2026-11-09"}, {"departure_date": "2026-11-11"}], None),
        ([{"departure_date": "2026-11-11"}], None),
        ([{"flight_number": "1557", "departure_date": "2026-11-11"}], None),
        ([{"flight_number": "1557", "price": 0}], None),
    ],
)
def test_a_flight_is_gone_if_sold_out_but_not_for_being_missing_once(ask, today, reason):
    fares = quotes({"query_date": "2026-11-05"}, *today)
    (departure,) = ask("fares", fares, flight_number="1831", departure_date="2026-11-10")["departures"]
    assert (departure.get("reason"), departure["available"], "days" in departure) == (reason, not reason, not reason)


def test_old_quotes_bring_a_warning_and_lapse_after_a_week(ask):
    fares = quotes(departure_date="2026-12-01")

    def after(days):
        return ask("fares", fares, departure_date="2026-12-01", as_of=TODAY + timedelta(days))

    assert after(1)["warnings"] == []
    assert "7 days before" in after(7)["warnings"][0]
    assert after(7)["departures"][0]["days"][0]["date"] == date(2026, 11, 14)
    assert after(8)["departures"] == [
        {"departure_date": date(2026, 12, 1), "available": False, "reason": "no recent quote"}
    ]


def test_from_nothing_to_a_forecast_each_step_says_what_to_do_next(wayvane):
    request = ROUTE | {"departure_date": "2026-11-10"}
    with wayvane.serving("--no-jobs") as client:
        problem = client.post("/fares/predict", json=request)
        assert (problem.status_code, problem.headers["content-type"]) == (404, "application/problem+json")
        assert "GET /data" in problem.json()["detail"]

        client.post("/data/fares", content=quotes().write_csv(), headers=ADMIN).raise_for_status()
        output = wayvane.run("train", "fares").stdout
        assert "Too little history" in output
        assert "(unchanged) is live" in output

        client.post("/data/fares", content=quotes(price=850).write_csv(), headers=ADMIN).raise_for_status()
        answer = client.post("/fares/predict", json=request).json()
        assert {day["p50"] for day in answer["departures"][0]["days"]} == {850}
        assert (
            "--method stacking" in client.post("/fares/predict", json=request | {"method": "stacking"}).json()["detail"]
        )
        assert "GET /data" in client.post("/fares/predict", json=request | {"origin": "CAN"}).json()["detail"]


def test_a_file_of_requests_keeps_its_columns_and_matches_the_server(trained, client, tmp_path):
    (tmp_path / "in.csv").write_text(
        "Booking;From;To;Flight;Departure date;as_of\n"
        "=A1;pek;sha;CA1831;20.11.2026;06.11.2026\nB;PEK;XXX;;20.11.2026;06.11.2026\n"
    )
    trained.run("predict", "fares", tmp_path / "in.csv", "-o", tmp_path / "out.parquet")
    table = pl.read_parquet(tmp_path / "out.parquet")
    answer = without_stamp(client.post("/fares/predict", json=FLIGHT | {"departure_date": "2026-11-20"}).json())
    assert table.filter(Booking="=A1")["p50"].to_list() == [day["p50"] for day in answer["departures"][0]["days"]]
    assert "No fares from PEK to XXX" in table.filter(Booking="B")["error"].item()
