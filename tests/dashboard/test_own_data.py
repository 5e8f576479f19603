"""The dashboard, from an empty home."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.browser import choose_file, downloaded, needs_chromium, press, settled, shows, visit
from tests.helpers import ADMIN, KEY, quotes

pytestmark = needs_chromium


def test_behind_a_read_key_a_feed_key_uploads_and_an_admin_deletes(page, on_each_database, tmp_path):
    with on_each_database.serving("--no-jobs", read_key="the-read-key", feed_key="the-feed-key") as client:
        visit(page, client, "data?kind=flow")
        shows(page, "This needs a key")
        visit(page, client, "data?kind=flow", "a-wrong-key")
        shows(page, "That key is wrong")
        visit(page, client, "data?kind=flow", "the-feed-key")
        rows = ["Day;Passengers;Note", "03/04/2026;5;a"]
        choose_file(page, tmp_path, *rows)
        page.get_by_label("hub of every row").fill("Pier")
        press(page, "Set")
        page.get_by_role("button", name="03/04/2026 is").first.click()
        shows(page, "Ignored columns: Note")
        (tmp_path / "chosen.csv").write_text("It has changed on disk")
        press(page, "Store")
        shows(page, "choose it again")

        choose_file(page, tmp_path, rows[0], *(f"0{day}/04/2026;{day};a" for day in range(1, 9)), "09/04/2026;many;a")
        page.get_by_label("Reading options").fill('--set "hub=Old Pier" --date-order dmy')
        press(page, "Apply")
        expect(page.get_by_role("cell", name="many", exact=True)).to_be_visible()
        press(page, "Store without the bad rows")
        shows(page, "Stored: 8 added")

        visit(page, client, "data?kind=flow", KEY)
        page.get_by_label("Hub").last.select_option("Old Pier")
        page.get_by_label("First").fill("2026-04-06")
        press(page, "Preview deleting")
        press(page, "Delete 3 rows")
        shows(page, "5 rows")
        assert len(downloaded(page, "Download CSV")) == 5


def test_old_quotes_are_shown_as_old_and_flights_that_share_a_number_stay_apart(page, wayvane):
    today = datetime.now(UTC).date()
    flights = [{"airline": "Air China", "price": 1_250_000}, {"airline": "China Eastern", "price": 990_000}]
    rows = [flight | {"departure_date": str(today + timedelta(lead))} for flight in flights for lead in (-2, 3, 60)]
    wayvane.store("fares", quotes(*rows, query_date=str(today - timedelta(5)), currency="IDR"))
    with wayvane.serving("--no-jobs") as client:
        visit(page, client, "fares")
        expect(page.locator(".calendar a")).to_have_count(1)
        expect(page.locator(".message.warn", has_text=str(today - timedelta(5))).first).to_be_visible()
        page.get_by_label("Flight").select_option(index=1)
        shows(page, "1,250,000")
        page.get_by_role("link", name="Later").click()
        shows(page, f"Leaving on {(today + timedelta(60)).day} ")


def test_an_admin_retrains_across_a_reload_and_rolls_back_once_and_names_stay_text(page, wayvane):
    name = "<img src=x onerror=alert(1)>"
    rows = [f"2026-0{n},{a},{b},{90 if a == b else n}" for n in (1, 2) for a in (name, "B") for b in (name, "B")]
    with wayvane.serving() as client:
        visit(page, client, "cards")
        shows(page, "Nothing is stored")
        wayvane.load("cards", "\n".join(["period,issuer,city,transactions", *rows]))
        expect(page.get_by_role("rowheader", name=name)).to_be_visible()
        expect(page.locator("main img")).to_have_count(0)

        _, second = (wayvane.train("cards").version for _ in range(2))
        visit(page, client, "models?task=cards", KEY)
        page.get_by_role("button", name="Retrain").dblclick()
        expect(page.get_by_role("progressbar")).to_be_visible()
        page.reload()
        shows(page, " is live. ")
        page.get_by_role("button", name="Roll back").dblclick()
        shows(page, f"{second} is live again")
        settled(page)
        assert [each["live"] for each in client.get("/models", headers=ADMIN).json()["cards"]] == [False, True, False]
        assert len(client.get("/jobs", headers=ADMIN).json()) == 1
        page.get_by_role("link", name="Compare").first.click()
        shows(page, "Two versions compared")
    press(page, "Show")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
