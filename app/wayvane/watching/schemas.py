"""What an agency registers, and what it gets back."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any, Literal, Self

import orjson
from pydantic import BaseModel, Field, StringConstraints

from wayvane.tasks.fares.schemas import FareQuestion, Offer, Price
from wayvane.tasks.schemas import Day, Worded
from wayvane_models import advice

KEPT_DAYS = 30
"""After the trip."""


class WatchRequest(FareQuestion, Worded):
    as_of: None = Field(None, description="A watch is always about today.")
    departure_date: Day
    buy_by: Day | None = Field(None, description="The last day on which to buy. Default: the day before departure.")
    max_price: Price | None = Field(None, description="A price at or under this one raises an alert.")
    reference: Annotated[str, StringConstraints(max_length=200)] | None = Field(
        None, description="Your own, such as a booking's. Alerts repeat it."
    )
    caution: advice.Caution = "normal"

    @property
    def deadline(self) -> date:
        return self.buy_by or self.departure_date - timedelta(1)

    def expiry(self) -> date:
        return self.departure_date + timedelta((self.search().nights or 0) + KEPT_DAYS)

    def query(self, today: date) -> advice.Query:
        """Another flight's price must raise no alert, so an unknown flight does not fall back to its route."""
        search, days = self.search()._replace(exact=True), (today, self.departure_date, max(self.deadline, today))
        return advice.Query(search, *days, caution=self.caution, language=self.language or "en", brief=True)


class Watch(WatchRequest):
    id: int
    created_at: datetime
    expires_on: date = Field(description="On this day it is deleted, with its alerts.")
    open: bool = Field(description="It is checked until its deadline has passed.")

    @classmethod
    def of_row(cls, row: Mapping[Any, Any]) -> Self:
        stored = {"id": row["id"], "created_at": row["created_at"], "expires_on": row["expires_on"]}
        return cls.model_validate(orjson.loads(row["request"]) | stored | {"open": row["is_open"]})


class NewWatch(Watch):
    action: Literal["buy", "wait"] | None = Field(description="Today's advice. `buy` is raised when it turns to buy.")
    price: float | None
    warnings: list[str]


class Alert(BaseModel):
    id: int
    watch: int
    reference: str | None
    type: Literal["price", "buy", "gone", "deadline"]
    raised_at: datetime
    departure_date: date
    price: float | None = Field(description="Null if there is no plausible one.")
    currency: str | None
    quoted_on: date | None
    offer: Offer | None
    reason: str | None = Field(description="Of the advice at that moment.")
    reason_code: str | None

    @classmethod
    def of_row(cls, row: Mapping[Any, Any]) -> Self:
        stored = {"id": row["id"], "watch": row["watch"], "type": row["type"]}
        return cls(**orjson.loads(row["details"]), **stored, raised_at=datetime.fromtimestamp(row["raised_at"], UTC))
