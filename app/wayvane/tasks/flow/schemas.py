"""The request and the answer of `/flow/forecast`."""

import re
from datetime import date
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from wayvane.local_time import LocalTime
from wayvane.tasks.schemas import Answer, Count, Name, Question, as_list, in_range, month_as_day
from wayvane_models.calendars import has_calendar
from wayvane_models.flow import FREQUENCIES, MAX_STEPS, Every
from wayvane_models.names import folded

MIN_POINTS, MAX_POINTS, MAX_HUBS = 4, 100_000, 500
Number = Annotated[float, Field(ge=-1e15, le=1e15)]
HORIZONS = ", ".join(f"{each.name} {each.horizon} (at most {each.longest_horizon})" for each in FREQUENCIES.values())


Moment = Annotated[LocalTime, BeforeValidator(month_as_day), AfterValidator(in_range)]


class Observation(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    timestamp: Moment = Field(description="The hub's local time; an offset is not applied.")
    passengers: Count | None = Field(description="Null if unknown.")


class FlowQuestion(Question):
    hub: Name | None = Field(None, description="A stored hub.")
    hubs: list[Name] | None = Field(None, min_length=1, max_length=MAX_HUBS, description="Stored hubs, to be added up.")
    history: list[Observation] | None = Field(
        None,
        min_length=MIN_POINTS,
        max_length=MAX_POINTS,
        fail_fast=True,
        description="In place of `hub`; it needs no training.",
    )
    calendars: list[Name] | None = Field(
        None, max_length=8, description="The ISO 3166 codes whose holidays matter. They replace a stored hub's."
    )
    horizon: int | None = Field(
        None, ge=1, description=f"The number of steps that are not closed. By default: {HORIZONS}."
    )
    every: Every | None = Field(None, description="Add the steps up by this period.")
    inputs: dict[Name, Annotated[list[Number | None], Field(max_length=MAX_STEPS)]] = Field(
        {}, max_length=100, description="A what-if: for some inputs, a value for each step, or null if it is missing."
    )
    explain: bool = Field(False, description="Whether to give each point's `effects`.")
    levels: list[Annotated[float, Field(gt=0, le=99.99)]] = Field(
        [80, 95], max_length=20, description="The intervals' probabilities, in percent."
    )
    capacity: Count | None = Field(None, description="Passengers in one step, for the chance of exceeding them.")
    past: int = Field(0, ge=0, le=10_000, description="How many of the latest observations to return, for a chart.")
    as_of: Moment | None = Field(None, description="Use no observation stamped later. A date means its end.")

    @field_validator("as_of", mode="before")
    @classmethod
    def _end_of_day(cls, value: Any) -> Any:
        return f"{value}T23:59:59" if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value) else value

    @field_validator("calendars", "levels", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        return as_list(value)

    @field_validator("calendars")
    @classmethod
    def _known_calendars(cls, codes: list[str] | None) -> list[str] | None:
        for code in codes or ():
            if not has_calendar(code.upper()):
                raise ValueError(f"no holidays are known for {code!r}; use ISO 3166 codes such as CN or AU-NSW")
        return codes and list(dict.fromkeys(code.upper() for code in codes))

    @model_validator(mode="after")
    def _one_series(self) -> Self:
        if [self.hub, self.hubs, self.history].count(None) != 2:
            raise ValueError("give either `hub`, `hubs` or `history`")
        if self.hubs and len(set(map(folded, self.hubs))) < len(self.hubs):
            raise ValueError("a hub is named twice")
        return self


class Point(BaseModel):
    timestamp: LocalTime
    passengers: float = Field(description="The median, in the unit of the observations.")
    intervals: dict[str, tuple[float, float]] = Field(description="By level.")
    over_capacity_probability: float | None = Field(None, description="If a `capacity` was given.")
    whole: bool | None = Field(None, description="With `every`: false if only some of the period's steps are in it.")
    effects: dict[str, float] | None = Field(
        None, description="`level`, `season`, `holidays` and `inputs`, which add up to it."
    )


class Part(BaseModel):
    hub: str
    points: list[Point]


class Peak(BaseModel):
    timestamp: LocalTime
    passengers: float


class Holiday(BaseModel):
    date: date
    name: str
    calendar: str
    day_off: bool = Field(description="False for a make-up workday.")


class GreyFit(BaseModel):
    """GM(1,1)'s `x(k) + a·z(k) = b`, and its checks of the points after the third."""

    a: float
    b: float
    points: int
    smoothness_ratios: list[float | None] = Field(description="They should be under 0.5.")
    class_ratios: list[float | None] = Field(description="They should be between 1 and 1.5.")
    checks_passed: bool
    in_sample_error: float | None = Field(description="The fit's mean relative error. A forecast's is larger.")


class FlowAnswer(Answer):
    hub: str | None
    frequency: str = Field(description="Such as `15-minute`, `hourly`, `4-hour`, `daily`, `28-day` or `quarterly`.")
    past: list[Observation]
    points: list[Point]
    parts: list[Part] | None = Field(description="With `hubs`. They add up to `points`.")
    peak: Peak
    holidays: list[Holiday]
    weights: dict[str, float] = Field(description="The methods behind the forecast.")
    grey: GreyFit | None = Field(description="For `gm11` and `grey-bp`.")
