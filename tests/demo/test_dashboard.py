"""The dashboard, on the demo."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser import choose_file, downloaded, needs_chromium, press, settled, shows, visit
from tests.helpers import KEY

pytestmark = needs_chromium

OPENS_ON = {
    "fares": "Chance of a lower price",
    "fares/returns": "7 nights",
    "delays": "Arrival delay",
    "flow": "Peak",
    "flow/own": "Peak",
    "cards?measure=amount": "Net positions",
    "data": "PEK",
    "models": "less error than the baseline",
    "models?task=delay": "Calibration of",
    "models?task=flow": "by steps ahead",
    "models?task=cards": "With both sets",
}


@pytest.mark.parametrize("address", OPENS_ON)
def test_each_page_opens_on_an_example_fits_a_phone_and_marks_simulated_data(page, demo, address):
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, demo, address)
    shows(page, OPENS_ON[address])
    settled(page)
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.get_by_text("Simulated data", exact=True)).to_have_count(int(not re.search("delay|own", address)))
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 360


def test_it_follows_the_dark_setting(page, demo):
    visit(page, demo, "cards")
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 246, 248)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 22, 29)")


def test_a_departure_chosen_by_keyboard_has_an_address_that_reload_and_back_keep(page, demo):
    def chosen():
        return page.locator(".calendar [aria-current]")

    visit(page, demo, "fares")
    first = chosen().get_attribute("aria-label")
    assert first.endswith("cheapest")
    page.locator(".calendar a:not([aria-current])").last.focus()
    other = page.locator(":focus").get_attribute("aria-label")
    page.keyboard.press("Enter")
    expect(chosen()).to_be_focused()
    page.reload()
    expect(page.get_by_role("img", name=f"The price of leaving on {other.partition(':')[0]}")).to_be_visible()
    page.go_back()
    expect(chosen()).to_have_attribute("aria-label", first)


def test_a_trip_is_watched_and_its_alert_is_listed(page, demo):
    visit(page, demo, "fares", KEY)
    page.get_by_label("Alert at or under").fill("99999")
    press(page, "Watch this trip")
    page.locator(".message").get_by_role("link", name="Watches").click()
    while not page.get_by_text("Price met").count():
        page.reload()
        shows(page, "PEK → SHA")
    press(page, "End")
    shows(page, "No trip is watched")


def test_a_file_of_bookings_is_reviewed_with_totals(page, demo, tmp_path):
    paths = demo.get("/openapi.json").json()["paths"]
    booking = paths["/fares/review"]["post"]["requestBody"]["content"]["application/json"]["examples"]["demo"]["value"]
    visit(page, demo, "fares/review")
    choose_file(page, tmp_path, ",".join(booking), *[",".join(map(str, booking.values()))] * 2)
    shows(page, "CN¥2,800")
    expect(page.locator("tbody tr")).to_have_count(2)


def test_a_schedule_is_ranked_whatever_its_columns_are_called(page, demo, tmp_path):
    flights = (f"19.07.2013;AA;{9000 + hour};JFK;SFO;{hour}:00;{hour + 3}:00;oops;1;x" for hour in (6, 19, 12))
    visit(page, demo, "delays/schedule")
    header = "Date;Airline;Flight;From;To;STD;STA;error;late_probability;"
    choose_file(page, tmp_path, header, *flights, "soon;AA;1;;;;;;;")
    shows(page, "1 of 4 rows have no answer")
    ranked = downloaded(page, "CSV")
    risks = ranked["15 minutes late or more"].to_list()
    assert (ranked["Flight"][0], len(set(risks)), risks) == ("AA9019", 3, sorted(risks, reverse=True))
    assert downloaded(page, "Download CSV").row(0)[7:10] == ("oops", 1, "x")


def test_a_connection_is_graded(page, demo):
    inbound = "in.flight_date=2013-07-19&in.flight_number=UA9001&in.origin=JFK&in.destination=ORD&in.sched_dep=10:00"
    onward = "out.flight_date=2013-07-19&out.flight_number=UA9002&out.origin=ORD&out.destination=SFO"
    times = "in.sched_arr=11:30&out.sched_dep=12:30&out.sched_arr=15:00&transfer_minutes=25&as_of=2013-07-19T08:00"
    visit(page, demo, f"delays/connection?{inbound}&{onward}&{times}")
    shows(page, "Chance of missing it")
    shows(page, "UA9002 · ORD → SFO")


def test_hubs_are_added_up_and_the_forecast_goes_back_to_a_spreadsheet(page, demo):
    visit(page, demo, "flow?hub=Ferry Terminal&if.gale=1 0 0")
    page.get_by_label("Plus").select_option("Airport")
    expect(page.get_by_role("columnheader", name="Airport")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").last.click()
    assert len(download.value.path().read_text().splitlines()) == 4


def test_a_pasted_series_is_read_as_a_file_would_be(page, demo):
    visit(page, demo, "flow/own")
    page.locator("textarea").fill("\n".join(f"2026-0{month}\t1.5{month}0" for month in range(1, 9)))
    press(page, "Forecast")
    expect(
        page.get_by_role("cell", name=re.compile(r"^1,[56]\d\d$")).or_(page.get_by_role("alert")).first
    ).to_be_visible()
    page.locator("textarea").fill("Month,Passengers\n2026-03,lots")
    press(page, "Forecast")
    expect(page.get_by_role("alert")).to_contain_text("lots")
