"""The main reasons for a forecast.

A topic's weight is how far the chance of being late would move if its features had their usual values. A model can
lean on a topic for other causes than its words claim, so a reason is given only where the facts bear it out.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypedDict

import numpy as np

from wayvane_models.core.features import Features
from wayvane_models.delay.adjustments.slips import is_announced
from wayvane_models.delay.curves import Curves
from wayvane_models.delay.data.cases import Cases, Stage
from wayvane_models.delay.data.flights import LATE
from wayvane_models.delay.data.history import History
from wayvane_models.delay.data.units import Floats
from wayvane_models.delay.features.describe import DECLARED
from wayvane_models.delay.model import Model
from wayvane_models.delay.phrases import PHRASES
from wayvane_models.wording import Language

MAX_REASONS, MIN_EFFECT = 4, 0.005
EVIDENCE = {
    "origin": "timetable.origin_size",
    "destination": "timetable.destination_size",
    "carrier": "timetable.carrier_size",
    "record": "timetable.carrier_size",
    "pace": "timetable.origin_size",
    "origin_weather": "origin_weather.reported",
    "destination_weather": "destination_weather.reported",
    "habit": "habit.carrier_late",
}
"""A topic has nothing to go on while this feature is 0 or unknown."""
TOPICS = (*EVIDENCE, "network", "padding", "timetable", "aircraft", "departure")
TIGHT_TURN = -15
"""From this knock-on delay on, an aircraft has little time to spare."""


class Reason(TypedDict):
    topic: str
    effect: float
    code: str
    values: dict[str, int]
    text: str


def reasons(
    model: Model, history: History, cases: Cases, method: str, languages: Sequence[Language]
) -> list[list[Reason]]:
    found: list[list[Reason]] = [[] for _ in range(len(cases))]
    for stage, rows, batch in cases.batches():
        effects, facts = _weighed(model, history, stage, batch, method)
        for case, row in enumerate(rows.tolist()):
            own = {name: float(values[case]) for name, values in facts.items()}
            strongest = sorted(((name, float(each[case])) for name, each in effects.items()), key=lambda e: -abs(e[1]))
            found[row] = list(_worded(strongest, own, languages[row]))[:MAX_REASONS]
    return found


def _weighed(
    model: Model, history: History, stage: Stage, cases: Cases, method: str
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Each topic's effect; and the facts, which are features and, under a topic's name, the way that it points."""
    effects, facts = {}, {"announced": cases.views.announced}
    if model.covers(method, stage):
        features = model.features(history, stage, cases)
        effects, steps = (
            _effects(model, stage, features, method),
            [*model.steps(history, stage, cases, features, method)],
        )
        facts |= {name: features[name] for name in features.names} | _leanings(model, stage, features)
        for before, after in pairwise(steps):
            effects[after.topic] = facts[after.topic] = _late(after.curves) - _late(before.curves)
        if model.covers(method, Stage.SCHEDULE):  # so that the timetable's verdict is the same at every lead
            by_schedule = model.features(history, Stage.SCHEDULE, cases)
            facts["timetable"] = _effects(model, Stage.SCHEDULE, by_schedule, method)["timetable"]
    if is_announced(cases).any():
        told, plain = (model.forecast(history, cases, method, is_plain=each).late for each in (False, True))
        effects["announced"] = told - plain
    return effects, facts


def _effects(model: Model, stage: Stage, features: Features, method: str) -> dict[str, Floats]:
    """Every case is forecast once for each topic, without it, and once as it is."""
    topics = np.array([name.partition(".")[0] for name in features.names])
    typical = np.array([model.typical[stage].get(name, np.nan) for name in features.names], np.float32)
    varied = np.where(np.array([*TOPICS, ""])[:, None, None] == topics, typical, features.matrix)
    curves = model.methods[method].curves(stage, Features(features.names, varied.reshape(-1, len(topics))))
    *without, late = _late(curves).reshape(len(TOPICS) + 1, -1)
    return {topic: late - each for topic, each in zip(TOPICS, without, strict=True)}


def _leanings(model: Model, stage: Stage, features: Features) -> dict[str, Floats]:
    """By how many more of a topic's features are worse than usual than are better."""
    votes: dict[str, Any] = {}
    for name, usual in model.typical[stage].items():
        topic, vote = name.partition(".")[0], DECLARED[name].monotone * np.sign(features[name] - usual)
        votes[topic] = votes.get(topic, 0) + np.nan_to_num(vote)
    for topic, evidence in EVIDENCE.items():
        if evidence in features.names:
            votes[topic] = votes.get(topic, 0) * (np.abs(features[evidence]) > 0)
    return votes | {"timetable": np.zeros(len(features.matrix))}


def _worded(effects: Sequence[tuple[str, float]], facts: Mapping[str, float], language: Language) -> Iterator[Reason]:
    for topic, effect in effects:
        code, minutes = _code(topic, effect, facts) if abs(effect) >= MIN_EFFECT else ("", 0)
        if code:
            template, values = getattr(PHRASES[code], language), {"minutes": round(minutes)} if minutes else {}
            yield Reason(topic=topic, effect=round(effect, 3), code=code, values=values, text=template.format(**values))


def _code(topic: str, effect: float, facts: Mapping[str, float]) -> tuple[str, float]:
    """With its minutes, if it has any. Empty where nothing true can be said."""
    if topic == "announced":
        return topic, facts[topic]
    if topic == "departure" and (delay := facts.get("departure.delay")) is not None:
        return ("left_late" if delay > 0 else "left_early", abs(delay)) if round(delay) else ("left_on_time", 0)
    if topic == "departure":
        return ("overdue", overdue) if (overdue := facts["departure.overdue"]) > 0 else ("", 0)
    if topic == "aircraft" and not facts["aircraft.known"]:
        return "aircraft_unknown", 0
    if topic == "aircraft" and effect > 0 and facts["aircraft.knock_on"] >= 5:
        return "aircraft_late", facts["aircraft.knock_on"]
    leaning = facts["aircraft.knock_on"] - TIGHT_TURN if topic == "aircraft" else facts.get(topic, 0)
    return f"{topic}_{'worse' if effect > 0 else 'better'}" if leaning * effect > 0 else "", 0


def _late(curves: Curves) -> Floats:
    return curves.chances([LATE])[:, 0]
