import io
from datetime import timedelta

import polars as pl
import pytest

from tests.helpers import TODAY
from wayvane_models.fares.simulator import simulate_fares

FLIGHT = {"origin": "PEK", "destination": "SHA", "flight_number": "CA1831", "as_of": str(TODAY)}
DEPARTS, BOOKED = TODAY - timedelta(2), TODAY - timedelta(32)
BOOKING = FLIGHT | {"departure_date": str(DEPARTS), "booked_on": str(BOOKED)}


def test_a_dear_booking_is_compared_with_later_prices_and_with_following_the_advice(client):
    answer = client.post("/fares/review", json=BOOKING | {"price": 2500}).json()
    prices = simulate_fares(TODAY).filter(flight_number="CA1831", departure_date=DEPARTS)
    lowest = prices.filter(pl.col("query_date") > BOOKED, pl.col("price") > 0)["price"].min()
    assert (answer["price_level"], answer["advice_then"]) == ("high", "wait")
    assert (answer["lowest_later"], answer["overpaid"]) == (lowest, 2500 - lowest)

    def advice(day):
        return client.post("/fares/advice", json=FLIGHT | {"departure_date": str(DEPARTS), "as_of": str(day)}).json()

    days = (BOOKED + timedelta(later) for later in range(1, 30))
    followed = next(each for each in map(advice, days) if each["action"] == "buy")
    assert (answer["advised_price"], answer["advice_saving"]) == (followed["price"], 2500 - followed["price"])


def test_a_booking_after_its_departure_is_refused(client):
    assert client.post("/fares/review", json=BOOKING | {"booked_on": str(TODAY), "price": 900}).status_code == 422


def test_a_file_of_bookings_gets_totals_and_a_row_in_another_currency_gets_an_error(client):
    rows = [BOOKING | {"price": price, "currency": money} for price, money in ((2500, "CNY"), (900, "CNY"), (9, "USD"))]
    bookings = pl.DataFrame(rows).rename({"booked_on": "Booking date"}).write_csv()
    answers = pl.read_csv(io.StringIO(client.post("/fares/review/file", content=bookings).text))
    assert answers["error"].is_null().to_list() == [True, True, False, True]
    assert answers["overpaid"][-1] == pytest.approx(answers["overpaid"][:2].sum())
