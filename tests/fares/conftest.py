from datetime import UTC, datetime

import polars as pl
import pytest

from wayvane.tasks.fares import TASK
from wayvane.tasks.task import Context
from wayvane_models.fares.data.history import FareHistory


@pytest.fixture(scope="package")
def trained(trained_fares):
    return trained_fares


@pytest.fixture(scope="package")
def client(trained):
    with trained.serving("--no-jobs") as client:
        yield client


@pytest.fixture(scope="package")
def models(trained):
    return trained.home.registry.load("fares", trained.home.registry.live("fares"), TASK.load)[0]


@pytest.fixture(scope="package")
def ask(models):
    """The trained models' reply to a request, given any table of fares."""

    def ask(endpoint, fares, **request):
        endpoint = next(each for each in TASK.endpoints if each.name == endpoint)
        dated = fares.with_columns((pl.selectors.ends_with("_date") & pl.selectors.string()).str.to_date())
        context = Context("fares", FareHistory(dated), models, datetime(2026, 11, 6, 12, tzinfo=UTC))
        return endpoint.respond([endpoint.question(**{"origin": "PEK", "destination": "SHA"} | request)], context)[0]

    return ask
