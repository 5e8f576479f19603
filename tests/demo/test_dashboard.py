import shutil

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import ADMIN, KEY

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
expect.set_options(timeout=90_000)

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
OPENS_ON = {
    "fares": "Chance of a lower price",
    "delays": "Arrival delay",
    "flow": "Peak",
    "cards": "Largest flows",
    "models": "ladder",
}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser):
    """A page that fails its test if a script throws, or if it asks any other host for anything."""
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: "127.0.0.1" in request.url or faults.append(request.url))
        yield page
    assert faults == []


def visit(page, client, name, key=None):
    page.goto(f"{client.base_url}/#{name}")
    if key:
        page.get_by_label("Read or admin key").fill(key)
        page.keyboard.press("Enter")


@pytest.mark.parametrize("name", OPENS_ON)
def test_each_page_opens_on_an_example_fits_a_phone_and_marks_simulated_data(page, demo, name):
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, demo, name)
    expect(page.get_by_text(OPENS_ON[name]).first).to_be_visible()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.get_by_text("Simulated data")).to_have_count(int(name != "delays"))
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 360


def test_it_follows_the_dark_setting(page, demo):
    visit(page, demo, "cards")
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 246, 248)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 22, 29)")


def test_a_departure_is_chosen_by_keyboard(page, demo):
    visit(page, demo, "fares")
    page.locator(".calendar [aria-pressed=true]").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    day = page.locator(":focus").get_attribute("aria-label").partition(":")[0]
    expect(page.get_by_role("img", name=f"The price of leaving on {day}")).to_be_visible()


def test_a_schedule_is_ranked_by_risk_and_downloaded(page, demo):
    rows = [
        "Date;Airline;Flight;From;To;STD;STA",
        *(f"19.07.2013;AA;{h};JFK;SFO;{h}:00;{h + 3}:00" for h in (6, 19, 12)),
        "soon;AA;1;;;;",
    ]
    visit(page, demo, "delays")
    page.locator("input[type=file]").set_input_files(
        {"name": "day.csv", "mimeType": "text/csv", "buffer": "\n".join(rows).encode()}
    )
    expect(page.get_by_text("1 of 4 rows have no answer")).to_be_visible()
    risks = [int(cell.rstrip("%")) for cell in page.locator("tbody td:nth-last-child(3)").all_inner_texts()]
    assert (len(set(risks)), risks) == (3, sorted(risks, reverse=True))
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert pl.read_csv(download.value.path()).columns[:2] == ["Date", "Airline"]


def test_a_pasted_series_is_forecast_or_its_fault_is_named(page, demo):
    visit(page, demo, "flow")
    page.get_by_role("button", name="Forecast it").click()
    expect(page.get_by_role("img", name="monthly passengers")).to_be_visible()
    page.locator("textarea").fill("March, lots")
    page.get_by_role("button", name="Forecast it").click()
    expect(page.get_by_role("alert")).to_contain_text("March, lots")


def test_from_an_empty_home_an_admin_uploads_retrains_and_rolls_back_and_names_stay_text(page, wayvane):
    name = "<img src=x onerror=alert(1)>"
    rows = [
        f"2026-0{month},{a},{b},{90 if a == b else month}" for month in (1, 2) for a in (name, "B") for b in (name, "B")
    ]
    with wayvane.serving() as client:
        visit(page, client, "cards")
        expect(page.get_by_text("No card matrices are stored yet")).to_be_visible()
        visit(page, client, "models", KEY)
        page.get_by_label("Kind").select_option("cards")
        content = "\n".join(["period,issuer,city,transactions", *rows]).encode()
        page.get_by_label("File").set_input_files({"name": "cards.csv", "mimeType": "text/csv", "buffer": content})
        page.get_by_role("button", name="Upload").click()
        expect(page.get_by_text("8 rows read: 8 added")).to_be_visible()

        first = wayvane.train("cards").version
        page.get_by_label("Task").select_option("cards")
        page.get_by_role("button", name="Retrain").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.get_by_role("button", name="Promote")).to_be_visible()
        page.get_by_role("button", name="Roll back").click()
        expect(page.get_by_text(f"{first} is live again")).to_be_visible()
        page.get_by_role("button", name="Promote").click()
        expect(page.get_by_text(" is live.")).to_be_visible()
        assert client.get("/models", headers=ADMIN).json()["cards"][0]["live"]

        visit(page, client, "cards")
        expect(page.get_by_role("rowheader", name=name)).to_be_visible()
        expect(page.locator("main img")).to_have_count(0)
    page.get_by_role("button", name="Estimate").click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
