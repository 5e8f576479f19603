"""What an answer says about itself: the information that it had, and its warnings."""

from functools import cache

from wayvane_models.delay.forecasts import INFORMATION
from wayvane_models.delay.grades import CAVEATS

EARLIER = "The forecast is the last one from before it was to leave; `lead_minutes` or `as_of` gives an earlier one."
WARNINGS = {
    "landed": f"This flight had landed: `actual_delay` is its outcome. {EARLIER}",
    "diverted": f"This flight had been diverted. {EARLIER}",
    "cancelled": f"This flight had been cancelled. {EARLIER}",
    "feed stopped": "The live feed has stopped: many flights were due, and none has news. "
    "The forecast falls back to the schedule.",
    "no news": "No news of any flight is stored for the day before, so the forecast rests on the schedule.",
    "lost": "There is no news of what became of this flight. The forecast stands at `lead_minutes`.",
    "aircraft too early": "`tail_number` was not used: an aircraft counts as known 3 hours before departure.",
    "pushback too late": "`dep_delay` was not used: it puts the pushback after `as_of`.",
    "unlisted": "An airport's time zone is not known. It is taken to be that of the other end, or UTC.",
    "left": f"This flight had left: `actual_delay` is its outcome. {EARLIER}",
    "unseen": "This is a guess: the model has seen hardly any flights of this carrier, or at one of these airports.",
    "hindsight": "This moment lies inside the model's training data, so the forecast has some hindsight.",
    "fell back": "Training had too few flights for this lead, so `prior` answers.",
}


@cache
def information(bits: int) -> tuple[str, ...]:
    return "schedule", *(name for bit, name in enumerate(INFORMATION) if bits >> bit & 1)


@cache
def warnings(bits: int, untested: tuple[str, ...]) -> tuple[str, ...]:
    """`untested` is about the method, unless the prior answered in its place."""
    names = [name for bit, name in enumerate(CAVEATS) if bits >> bit & 1]
    return (*map(WARNINGS.__getitem__, names), *(() if "fell back" in names else untested))
