"""The requests and answers about flights."""

import re
from datetime import date, datetime
from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from wayvane.ingest.kinds.flights import AIRPORT_CODE, MAX_DELAY
from wayvane.tasks.schemas import Answer, Clock, Day, Name, Worded, as_clock, as_list, in_range
from wayvane_models import delay
from wayvane_models.names import airport_code, owner, split_flight_number

MAX_LEAD = 400 * 1440


@lru_cache(4096)
def _airport(text: str) -> str:
    if not re.fullmatch(AIRPORT_CODE, text.upper()):
        raise ValueError("it must be an airport code, such as JFK")
    return airport_code(text.upper())


def _estimate(text: str) -> str:
    """As `HH:MM`, or as an ISO timestamp."""
    if len(text) < len("2026-07-18T17"):
        return as_clock(text)
    try:
        return in_range(datetime.fromisoformat(text)).isoformat()
    except ValueError:
        raise ValueError("it must be a local time of day such as 17:15, or an ISO timestamp") from None


def _instant(moment: datetime) -> datetime:
    if moment.tzinfo is None:
        raise ValueError("it needs a time with Z or an offset, such as 2026-07-18T19:15:00Z: airports' clocks differ")
    return in_range(moment)


Code = Annotated[Name, AfterValidator(lambda text: text.upper())]
Airport = Annotated[Name, AfterValidator(_airport)]
Instant = Annotated[datetime, AfterValidator(_instant)]
Thresholds = Annotated[list[Annotated[int, Field(ge=-120, le=1440)]], Field(max_length=20), BeforeValidator(as_list)]


class DelayQuestion(Worded):
    """Of a stored flight, the date, carrier and number are enough. What is given goes before what is stored."""

    day_field = "flight_date"

    flight_date: Day = Field(description="The local date of the scheduled departure.")
    carrier: Code | None = Field(None, description="Needed unless the flight number begins with it.")
    flight_number: Name
    origin: Airport | None = None
    destination: Airport | None = None
    sched_dep: Clock | None = Field(None, description="Local time at the origin, as `HH:MM` or `HHMM`.")
    sched_arr: Clock | None = Field(None, description="Local time at the destination.")
    tail_number: Code | None = Field(None, description="It counts from 3 hours before the scheduled departure.")
    dep_delay: Annotated[float, Field(ge=-1440, le=MAX_DELAY)] | None = Field(
        None, description="The actual minutes late at pushback. It counts from then."
    )
    estimated_dep: Annotated[Name, AfterValidator(_estimate)] | None = Field(
        None, description="The announced departure: a local time of day, or a timestamp. It counts as known at `as_of`."
    )
    event: delay.Event | None = Field(None, description="Default: `arrival`, unless the model knows only departures.")
    thresholds: Thresholds | None = Field(None, description="Delays in minutes, whose chances `over` gives.")
    as_of: Instant | None = Field(None, description="Use only what was known by then. By default, now.")
    lead_minutes: Annotated[int, Field(ge=-1440, le=MAX_LEAD)] | None = Field(
        None, description="In place of `as_of`: so long before the scheduled departure."
    )
    explain: bool = Field(False, description="Whether to give `reasons`.")

    @model_validator(mode="after")
    def _settled(self) -> Self:
        if self.as_of is not None and self.lead_minutes is not None:
            raise ValueError("give as_of or lead_minutes, not both")
        prefix, number = split_flight_number(self.flight_number)
        if not (carrier := owner(self.carrier, prefix)):
            raise ValueError("give the carrier, or a flight_number that begins with it, such as CA1831")
        if (carrier, number) != (self.carrier, self.flight_number):
            self.carrier, self.flight_number = carrier, number
        return self


class Reason(BaseModel):
    topic: str
    effect: float = Field(description="What it adds to `late_probability`, against usual conditions.")
    code: str = Field(description="Stable, such as `origin_worse` or `left_late`.")
    values: dict[str, int] = Field(description="The numbers in `text`.")
    text: str


class Flight(BaseModel):
    flight_date: date
    carrier: str
    flight_number: str
    origin: str
    destination: str
    sched_dep: str


class Grade(BaseModel):
    event: delay.Event
    grade: int = Field(description="The most probable grade, from 0 to 4.")
    label: str
    labels: list[str] = Field(description="Of all five grades.")
    probabilities: list[float] = Field(description="Of each grade of delay, if the flight is not cancelled.")
    late_probability: float = Field(description="Of 15 minutes or more, likewise.")
    over: dict[str, float] | None = Field(description="Of each of `thresholds` or more, likewise.")
    cancellation_probability: float
    median_delay: int = Field(description="In minutes; negative is early.")
    p90_delay: int
    status: Literal["scheduled", "departed", "landed", "diverted", "cancelled"] = Field(
        description="As known at `as_of`. A flight that is over gets the last forecast from before it left."
    )
    actual_delay: float | None = Field(description="The outcome, if it was known.")
    lead_minutes: int = Field(description="How long before the scheduled departure the forecast's news ends.")
    feed_stopped: bool = Field(description="Many flights were due and none has news, so no recent news was used.")
    information: list[
        Literal["schedule", "traffic", "weather", "aircraft", "overdue", "departure", "forecast", "announced"]
    ] = Field(description="What the forecast had to go on.")
    reasons: list[Reason] | None = Field(description="With `explain`: the main reasons, strongest first.")
    graded: Flight | None = Field(description="With `explain`: the flight, completed from what is stored.")


class DelayAnswer(Grade, Answer):
    pass


class ConnectionQuestion(Worded):
    inbound: DelayQuestion
    outbound: DelayQuestion
    transfer_minutes: int = Field(ge=0, le=1440, description="From the one gate to the other, until its door closes.")
    as_of: Instant | None = Field(None, description="For each flight that has none of its own. By default, now.")

    @model_validator(mode="after")
    def _settled(self) -> Self:
        for leg, event in ((self.inbound, "arrival"), (self.outbound, "departure")):
            if leg.event not in (None, event) or leg.thresholds or leg.method not in (None, self.method):
                raise ValueError("the flights of a connection take no event, thresholds or method of their own")
            if leg.as_of is None and leg.lead_minutes is None:
                leg.as_of = self.as_of
        return self

    def day(self, now: datetime) -> date:
        return self.inbound.flight_date


class ConnectionAnswer(Answer):
    miss_probability: float = Field(description="That the inbound flight comes too late, or that either does not fly.")
    miss_probability_if_both_fly: float
    spare_minutes: int = Field(description="If both keep to their schedules.")
    inbound: Grade
    outbound: Grade
