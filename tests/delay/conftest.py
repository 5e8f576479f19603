import pytest

from tests.delay.airline import FLIGHTS, WEATHER
from wayvane_models.delay import History, train
from wayvane_models.training import Options


@pytest.fixture(scope="package")
def history():
    return History(FLIGHTS, WEATHER)


@pytest.fixture(scope="package")
def trained(history):
    return train(history, Options(methods=["random-forest"], settings={"population": "3", "iterations": "0"}))


@pytest.fixture(scope="package")
def model(trained):
    return trained.model
