"""Chromium, and what a user does in it."""

import shutil

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
expect.set_options(timeout=30_000)

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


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


def visit(page, client, address, key=None):
    page.goto(f"{client.base_url}/#{address}")
    if key:
        page.get_by_label("Key").fill(key)
        page.keyboard.press("Enter")
    settled(page)


def settled(page):
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def shows(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def choose_file(page, folder, *lines):
    (path := folder / "chosen.csv").write_text("\n".join(lines))
    page.locator("input[type=file]").set_input_files(path)
    settled(page)


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return pl.read_csv(download.value.path())
