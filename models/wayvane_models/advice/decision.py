"""From a method's outlook to buy or wait, with the figures and the reason."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wayvane_models.advice.episodes import MAX_WAIT
from wayvane_models.advice.method import BASELINE, Outlook
from wayvane_models.advice.model import Caution, Model, Threshold
from wayvane_models.advice.reasons import explain
from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.keys import date_of, key_of
from wayvane_models.fares.data.quotes import FRESH_DAYS
from wayvane_models.fares.data.selection import Selection
from wayvane_models.wording import Language

FIGURES = ("drop_probability", "expected_saving", "loss_probability", "expected_loss")


class Traveller(NamedTuple):
    selection: Selection
    as_of: int
    departure: int
    days_left: int
    answer: dict[str, Any]
    """It is filled in step by step."""
    caution: Caution
    language: Language
    past: slice
    """Of the selection's records: the departure's recent prices."""


def decide(model: Model, travellers: Sequence[Traveller], method: str | None) -> None:
    name, undecided = model.adviser(method), []
    for each in travellers:
        if not each.days_left:
            each.answer.update(dict.fromkeys(FIGURES, 0))
            explain(each.answer, "last_day", each.language)
        elif method == BASELINE:
            explain(each.answer, "never_waits", each.language)
        elif name == BASELINE or not each.answer["price_level"] or each.as_of - each.selection.last_quoted > FRESH_DAYS:
            explain(each.answer, "little_history", each.language)
        else:
            undecided.append(each)
    if not undecided:
        return
    outlooks, doubts = model.method(name).outlooks(_cases(undecided)), model.choice.warnings(name)
    for each, outlook in zip(undecided, map(Outlook._make, outlooks.tolist()), strict=True):
        threshold = model.thresholds[name][each.caution]
        explain(each.answer, _advise(each, outlook, threshold), each.language)
        if threshold.margin is not None:
            each.answer["method"] = name
            each.answer["warnings"] += doubts


def _cases(travellers: Sequence[Traveller]) -> Cases:
    keys = np.array([key_of(each.selection.series, each.departure, each.as_of) for each in travellers])
    prices = np.array([each.answer["price"] for each in travellers], float)
    days = np.array([min(each.days_left, MAX_WAIT) for each in travellers])
    return Cases(
        [each.selection.quotes for each in travellers],
        np.arange(len(keys)),
        keys,
        prices,
        np.zeros(len(keys), np.int64),
        days,
    )


def _advise(traveller: Traveller, outlook: Any, threshold: Threshold) -> str:
    """Fills in the answer, and gives the reason's code."""
    answer, (saving, risk) = traveller.answer, threshold.stated(outlook)
    drop, price = _stated_chance(outlook.drop_probability), answer["price"]
    figures = drop, _hundredths(saving * price), _stated_chance(risk), _hundredths(outlook.loss * price)
    answer.update(zip(FIGURES, figures, strict=True), track_record=threshold.record)
    if threshold.waits(outlook):
        patience = min(max(int(outlook.patience), 1), traveller.days_left)
        answer.update(action="wait", target_price=_hundredths(outlook.target))
        answer["give_up_on"] = date_of(traveller.as_of + patience)
        answer["look_again"] = date_of(traveller.as_of + min(max(int(outlook.days_to_look), 1), patience))
        return "low_but_falling" if answer["price_level"] == "low" else "drop_expected"
    if outlook.steady:
        return "steady_price"
    if outlook.surging:
        return "route_surge"
    if threshold.margin is None:
        return "waiting_unreliable"
    return "dip_not_worth_risk" if drop >= 0.5 else "small_saving" if saving > 0 else "rise_expected"


def _stated_chance(chance: float) -> float:
    """Nothing is certain."""
    return 0.01 if chance < 0.01 else 0.99 if chance > 0.99 else _hundredths(chance)


def _hundredths(value: float) -> float:
    """Several times as quick as `round(value, 2)`, which goes through text."""
    return round(value * 100) / 100
