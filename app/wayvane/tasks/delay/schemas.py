"""The request and the answer of `/delay/grade`."""

import re
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from wayvane.ingest.kinds.flights import AIRPORT_CODE, MAX_DELAY
from wayvane.tasks.schemas import Answer, Clock, Day, Name, Question, in_range
from wayvane_models.names import owner, split_flight_number

MAX_LEAD = 400 * 1440


@lru_cache(4096)
def _airport(text: str) -> str:
    if not re.fullmatch(AIRPORT_CODE, text.upper()):
        raise ValueError("it must be an airport code, such as JFK")
    return text.upper()


def _instant(moment: datetime) -> datetime:
    if moment.tzinfo is None:
        raise ValueError("it needs a time with Z or an offset, such as 2026-07-18T19:15:00Z: airports' clocks differ")
    return in_range(moment)


Code = Annotated[Name, AfterValidator(lambda text: text.upper())]
Airport = Annotated[Name, AfterValidator(_airport)]


class DelayQuestion(Question):
    """Of a stored flight, the date, carrier and number are enough. What is given goes before what is stored."""

    day_field = "flight_date"

    flight_date: Day = Field(description="The local date of the scheduled departure.")
    carrier: Code
    flight_number: Name
    origin: Airport | None = None
    destination: Airport | None = None
    sched_dep: Clock | None = Field(None, description="Local time at the origin, as `HH:MM` or `HHMM`.")
    sched_arr: Clock | None = Field(None, description="Local time at the destination.")
    tail_number: Code | None = Field(None, description="It counts from 3 hours before the scheduled departure.")
    dep_delay: Annotated[float, Field(ge=-1440, le=MAX_DELAY)] | None = Field(
        None, description="The actual minutes late at pushback. It counts from then."
    )
    as_of: Annotated[datetime, AfterValidator(_instant)] | None = Field(
        None, description="Use only what was known by then. By default, now."
    )
    lead_minutes: Annotated[int, Field(ge=-1440, le=MAX_LEAD)] | None = Field(
        None, description="In place of `as_of`: so long before the scheduled departure."
    )
    explain: bool = Field(False, description="Whether to give `reasons`.")

    @model_validator(mode="after")
    def _settled(self) -> Self:
        if self.as_of is not None and self.lead_minutes is not None:
            raise ValueError("give as_of or lead_minutes, not both")
        prefix, number = split_flight_number(self.flight_number)
        if number != self.flight_number:
            self.carrier, self.flight_number = owner(self.carrier, prefix) or self.carrier, number
        return self


class Reason(BaseModel):
    topic: str
    effect: float = Field(description="What it adds to `late_probability`, against usual conditions.")
    text: str


class DelayAnswer(Answer):
    grade: int = Field(description="The most probable grade, from 0 to 4.")
    label: str
    labels: list[str] = Field(description="Of all five grades.")
    probabilities: list[float] = Field(description="Of each grade of arrival delay, if the flight arrives.")
    late_probability: float = Field(description="Of 15 minutes or more, if the flight arrives.")
    cancellation_probability: float
    median_delay: int = Field(description="In minutes; negative is early.")
    p90_delay: int
    status: Literal["scheduled", "departed", "landed", "diverted", "cancelled"] = Field(
        description="As known at `as_of`. A flight that is over gets the last forecast from before it left."
    )
    actual_delay: float | None = Field(description="The outcome, if the flight had landed.")
    lead_minutes: int = Field(description="How long before the scheduled departure the forecast's news ends.")
    feed_stopped: bool = Field(description="Many flights were due and none has news, so no recent news was used.")
    information: list[Literal["schedule", "traffic", "weather", "aircraft", "overdue", "departure"]] = Field(
        description="What the forecast had to go on."
    )
    reasons: list[Reason] | None = Field(description="With `explain`: the main reasons, strongest first.")
