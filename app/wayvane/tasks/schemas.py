"""What all requests and all answers have in common."""

import re
from datetime import date, datetime
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from wayvane.errors import Problem, invalid_model
from wayvane.ingest.clocks import parse_clock
from wayvane_models.wording import Language

FIRST_DAY, LAST_DAY = date(1900, 1, 1), date(2200, 1, 1)

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Day = Annotated[date, Field(ge=FIRST_DAY, le=LAST_DAY)]
Count = Annotated[float, Field(ge=0, le=1e15)]


def month_as_day(value: Any) -> Any:
    """A month stands for its first day. A number would be read as seconds since 1970, which nobody means."""
    if isinstance(value, int | float) or (isinstance(value, str) and value.isdigit()):
        raise ValueError("write a date or month as text, such as 2026-02-17 or 2026-02")
    return f"{value}-01" if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d", value) else value


def as_list(value: Any) -> Any:
    """A list of numbers may also be one, or be written `7,14`."""
    if isinstance(value, str):
        return value.replace(",", " ").split()
    return [value] if isinstance(value, int | float) else value


def in_range(moment: datetime) -> datetime:
    if not FIRST_DAY <= moment.date() <= LAST_DAY:
        raise ValueError(f"it must be from {FIRST_DAY} to {LAST_DAY}")
    return moment


@lru_cache(4096)
def as_clock(text: str) -> str:
    # A whole number is HHMM, as in US data.
    if clock := parse_clock(text, "h.mm" if re.fullmatch(r"\d\d?\.\d\d", text) else "hhmm"):
        return clock
    raise ValueError("it must be a local time of day, such as 17:15")


Clock = Annotated[Name, AfterValidator(as_clock)]


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)
    day_field: ClassVar[str] = ""
    """Names the day of stored rows that the answer centres on. Without it, that is today."""

    method: Name | None = Field(None, description="Another method than the one that won the backtest.")

    @classmethod
    def or_problem(cls, fields: Any) -> Self | Problem:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            return invalid_model(error)

    def day(self, now: datetime) -> date:
        return (self.day_field and getattr(self, self.day_field)) or now.date()


class Worded(Question):
    """A question whose answer has text for travellers."""

    language: Language | None = Field(None, description="Of the reasons. Default: by `Accept-Language`, or English.")


class ModelStamp(BaseModel):
    version: str | None = Field(description="Null if the answer needed no trained model.")
    method: str
    trained_through: str | None = Field(description="The newest observation that training saw.")
    simulated: bool = Field(description="Whether the data behind the answer is simulated.")


class Answer(BaseModel):
    """Documents an answer. Endpoints reply with plain data, which is ten times as quick to write out."""

    model_config = ConfigDict(extra="forbid")

    model: ModelStamp
    warnings: list[str]
