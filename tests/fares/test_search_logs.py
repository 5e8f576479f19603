"""A thin, uneven log of searches, on a server that has no model yet."""

import io
import json

import polars as pl
import pytest

from tests.helpers import ADMIN, Installation, quotes, until
from tests.ingest.files import stored
from wayvane.tasks.fares.calendar import CalendarAnswer
from wayvane.tasks.fares.predict import FaresAnswer

DAY = "2026-11-06"


def route(origin, *rows, **shared):
    return quotes(*rows, origin=origin, **shared)


LOG = [
    route("AAA", *({"query_date": f"{DAY} {hour}:00", "price": p} for hour, p in (("06", 89), ("11", 149), (14, 219)))),
    route("BBB", {"query_date": "2026-11-05", "flight_number": "7", "price": 400}, {}),
    route(
        "CCC",
        {"price": 380, "stops": 0, "bags": 0, "seller": "A"},
        {"price": 470, "stops": 0, "bags": 1, "seller": "A"},
        {"price": 210, "stops": 2, "bags": 0, "seller": "B", "flight_number": "9"},
    ),
    route("DDD", {"airline": None, "flight_number": "LH941/LH778", "cabin": "Basic Economy", "price": 52}),
    route("EEE", *({"departure_date": f"2026-11-{day}", "price": 990 + day} for day in range(10, 30))),
    route("EEE", {"departure_date": "2026-11-30", "price": 9.14}),
    route("FFF", {"return_date": "2026-11-14", "price": 1500}, {"return_date": "2026-11-17", "price": 1300}),
    route("GGG", {"destination": "PVG", "price": 700}, {}, {"destination": "CAN", "price": 300}),
    route("HHH", {"query_date": "2026-10-31", "departure_date": "2026-11-09", "price": 490}, {}),
]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("log")) as wayvane:
        for rows in LOG:
            wayvane.store("fares", rows)
        with wayvane.serving("--no-jobs") as client:
            yield client


def ask(client, path, origin, **request):
    response = client.post(f"/fares/{path}", json={"origin": origin, "destination": "SHA", "as_of": DAY} | request)
    assert response.status_code == 200, response.text
    return response.json()


def departure(client, origin, **request):
    answer = ask(client, "predict", origin, departure_date="2026-11-10", **request)
    return FaresAnswer.model_validate(answer).departures[0]


def calendar(client, origin, **request):
    month = {"departure_from": "2026-11-07", "departure_to": "2026-11-30"}
    return CalendarAnswer.model_validate(ask(client, "calendar", origin, **month | request))


def test_without_a_model_the_baseline_answers_and_says_so(client):
    answer = ask(client, "predict", "AAA", departure_date="2026-11-10")
    assert (answer["model"]["method"], answer["today_is_cheapest"], bool(answer["warnings"])) == (
        "unchanged",
        True,
        True,
    )


def test_the_days_last_quote_is_the_price(client):
    found = departure(client, "AAA")
    assert (found.current_price, found.quoted_at.hour) == (219, 14)


def test_a_flight_that_nobody_searched_today_is_not_gone(client):
    found = departure(client, "BBB")
    assert (found.current_price, str(found.quoted_on), found.offer.flight_number) == (400, "2026-11-05", "7")


def test_a_flight_that_is_said_to_be_sold_out_is_gone_until_it_has_a_price_again(client):
    for hour, row, reason in (("06", {}, None), ("12", {"price": None, "sold_out": True}, "gone"), ("13", {}, None)):
        rows = route("ZZZ", row, query_date=f"{DAY} {hour}:00")
        client.post("/data/fares", content=rows.write_csv(), headers=ADMIN).raise_for_status()
        assert until(lambda reason=reason: departure(client, "ZZZ").reason == reason)


@pytest.mark.parametrize(
    ("wanted", "price", "seller"),
    [({}, 210, "B"), ({"max_stops": 0}, 380, "A"), ({"bags": 1}, 470, "A"), ({"seller": "a"}, 380, "A")],
)
def test_stops_bags_and_seller_choose_the_offer(client, wanted, price, seller):
    found = departure(client, "CCC", **wanted)
    assert (found.current_price, found.offer.seller) == (price, seller)


def test_a_connection_is_its_airlines_and_a_brand_is_its_cabins(client):
    found = departure(client, "DDD", airline="LH")
    assert (found.current_price, found.offer.stops) == (52, 1)


def test_an_unknown_flight_falls_back_to_its_route_with_a_warning(client):
    answer = ask(client, "predict", "AAA", departure_date="2026-11-10", flight_number="CA9999")
    assert answer["departures"][0]["current_price"] == 219
    assert any("9999" in warning for warning in answer["warnings"])


def test_an_implausible_price_is_flagged_and_is_not_the_cheapest(client):
    answer = calendar(client, "EEE")
    assert [cell.price for cell in answer.cells if cell.implausible] == [9.14]
    assert answer.cheapest.price == 1000


def test_the_calendar_gives_a_round_trip_grid_and_anywhere_from_here(client):
    assert [(cell.nights, cell.price) for cell in calendar(client, "FFF", nights=[4, 5, 7]).cells] == [
        (4, 1500),
        (7, 1300),
    ]
    assert departure(client, "FFF", return_date="2026-11-14").current_price == 1500
    assert calendar(client, "GGG", destination=None).cheapest.destination == "CAN"
    assert departure(client, "GGG", destination="上海").offer.destination == "PVG"


def test_an_old_price_of_a_nearby_day_carries_its_date_and_a_warning(client):
    answer = ask(client, "advice", "HHH", departure_date="2026-11-10", flex_days=1)
    assert answer["cheaper_departures"][0]["quoted_on"] == "2026-10-31"
    assert any("2026-10-31" in warning for warning in answer["warnings"])


def test_a_file_of_requests_uses_its_return_dates(client):
    trips = f"origin,destination,departure_date,return_date,as_of\nFFF,SHA,2026-11-10,2026-11-14,{DAY}"
    assert pl.read_csv(io.StringIO(client.post("/fares/advice/file", content=trips).text))["price"].to_list() == [1500]


def test_a_price_for_several_adults_is_divided(wayvane):
    wayvane.store("fares", quotes({"price": 1500, "adults": 4}))
    assert stored(wayvane, "fares", "price") == [(375,)]


def test_options_reach_into_nested_json_split_a_route_and_count_days_left(wayvane):
    search = {"search": {"route": "LAX-HNL", "on": DAY}, "found": [{"days": 9, "fare": {"total": 300}}]}
    columns = ["origin=search.route", "destination=search.route", "query_date=search.on", "days_left=found.days"]
    wayvane.load(
        "fares", json.dumps([search]), "a.json", column=[*columns, "price=found.fare.total"], set=["currency=USD"]
    )
    ((*names, departs),) = stored(wayvane, "fares", "origin", "destination", "price", "departure_date")
    assert (names, str(departs)) == (["LAX", "HNL", 300], "2026-11-15")


def test_amadeus_flight_offers_need_no_option(wayvane):
    def segment(number, origin, destination):
        leaves = {"iataCode": origin, "at": "2040-05-01T11:35:00"}
        return {"departure": leaves, "arrival": {"iataCode": destination}, "carrierCode": "TG", "number": number}

    traveller = {
        "travelerType": "ADULT",
        "price": {"currency": "EUR", "total": "355.34"},
        "fareDetailsBySegment": [{"cabin": "BUSINESS", "includedCheckedBags": {"quantity": 2}}] * 2,
    }
    offer = {
        "type": "flight-offer",
        "id": "1",
        "itineraries": [{"segments": [segment("476", "SYD", "BKK"), segment("910", "BKK", "LHR")]}],
        "price": {"currency": "EUR", "total": "710.68", "grandTotal": "710.68"},
        "travelerPricings": [traveller, traveller],
    }
    wayvane.load("fares", json.dumps({"meta": {"count": 1}, "data": [offer]}), "offers.json")
    found = stored(wayvane, "fares", "origin", "destination", "airline", "cabin", "stops", "bags", "price")
    assert found == [("SYD", "LHR", "TG", "business", "1", "2", 355.34)]
