"""The main reasons for a forecast, in plain words.

A topic's weight is how far the chance of being late would move if its features had their usual values.
"""

from collections.abc import Mapping
from typing import TypedDict

import numpy as np

from wayvane_models.core.features import Features
from wayvane_models.delay.data.cases import Cases
from wayvane_models.delay.data.flights import LATE
from wayvane_models.delay.data.history import History
from wayvane_models.delay.model import Model

MAX_REASONS, MIN_EFFECT = 4, 0.005

WORDS = {
    "origin": ("Flights from the origin are running worse than usual.", "Flights from the origin are running well."),
    "destination": ("Traffic at the destination is running worse than usual.", "The destination is running well."),
    "carrier": ("The airline is running worse than usual.", "The airline is running well."),
    "network": ("Delays are widespread.", "Delays are few elsewhere."),
    "origin_weather": ("The weather at the origin is unfavourable.", "The weather at the origin is favourable."),
    "destination_weather": (
        "The weather at the destination is unfavourable.",
        "The weather at the destination is favourable.",
    ),
    "record": ("Flights like it have often been late recently.", "Flights like it have been punctual recently."),
    "habit": ("This airline, route and flight are late more than most.", "This airline, route and flight do well."),
    "pace": ("Flights on the way are taking longer than usual.", "Flights on the way are making good time."),
    "padding": ("The schedule leaves little spare time on the way.", "The schedule leaves spare time on the way."),
    "timetable": (
        "Flights at this time, and of this length, tend to be late.",
        "Flights at this time, and of this length, tend to be punctual.",
    ),
    "aircraft": (
        "The aircraft has little time to spare.",
        "The aircraft should be ready in time.",
    ),
    "departure": ("It is overdue.", "It is not overdue."),
}
"""By topic: what to say if it raises the chance of being late, and if it lowers it."""


class Reason(TypedDict):
    topic: str
    effect: float
    text: str


def reasons(model: Model, history: History, cases: Cases, method: str) -> list[list[Reason]]:
    found: list[list[Reason]] = [[] for _ in range(len(cases))]
    for stage, rows, batch in cases.batches():
        if not model.covers(method, stage):
            continue
        features = model.features(history, stage, batch)
        # Every case is forecast once for each topic, without it, and once as it is.
        topics = np.array([name.partition(".")[0] for name in features.names])
        left_out = np.array([*WORDS, ""])[:, None, None] == topics
        typical = np.array([model.typical[stage][name] for name in features.names], np.float32)
        varied = Features(features.names, np.where(left_out, typical, features.matrix).reshape(-1, len(topics)))
        late = model.methods[method].curves(stage, varied).chances(np.array([LATE])).reshape(-1, len(rows))
        for case, (row, effects) in enumerate(zip(rows, (late[-1] - late[:-1]).T.tolist(), strict=True)):
            facts = {name: float(features[name][case]) for name in FACTS if name in features.names}
            strongest = sorted(zip(WORDS, effects, strict=True), key=lambda pair: -abs(pair[1]))[:MAX_REASONS]
            found[row] = [
                Reason(topic=topic, effect=round(effect, 3), text=_words(topic, effect, facts))
                for topic, effect in strongest
                if abs(effect) >= MIN_EFFECT
            ]
    return found


FACTS = ("departure.delay", "departure.overdue", "aircraft.knock_on", "aircraft.known")


def _words(topic: str, effect: float, facts: Mapping[str, float]) -> str:
    if topic == "departure" and (delay := facts.get("departure.delay")) is not None:
        return f"It left {abs(delay):.0f} minutes {'late' if delay > 0 else 'early'}." if delay else "It left on time."
    if topic == "departure":
        return f"It was due to leave {facts['departure.overdue']:.0f} minutes ago, and has not."
    if topic == "aircraft" and not facts["aircraft.known"]:
        return "The aircraft is not known yet."
    if topic == "aircraft" and effect > 0 and (knock_on := facts["aircraft.knock_on"]) >= 5:
        return f"After its earlier flights, the aircraft looks set to be ready {knock_on:.0f} minutes late."
    return WORDS[topic][effect < 0]
