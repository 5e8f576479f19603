"""The request and answer of `/fares/advice`."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from wayvane.tasks.fares.schemas import FareQuestion, Price, Sighting
from wayvane.tasks.schemas import Answer, Day, Worded
from wayvane_models.advice import REASONS, Caution, Record


class AdviceRequest(FareQuestion, Worded):
    departure_date: Day
    buy_by: Day | None = Field(None, description="The last day on which to buy. Default: the day before departure.")
    price: Price | None = Field(None, description="The quote at hand. Default: the latest stored.")
    caution: Caution = Field("normal", description="`low` waits for any expected saving; `high` only for a safe one.")
    flex_days: int = Field(0, ge=0, le=30, description="Look for cheaper departures this many days to either side.")


class Quote(BaseModel):
    date: date
    price: float


class CheaperDeparture(Sighting):
    departure_date: date
    price: float
    saving: float


class AdviceAnswer(Sighting, Answer):
    """The chances and amounts are those of waiting today and following the advice from tomorrow, whatever `action` is.

    They are null where there is no history to judge by. So is the offer, for a price that is not the stored one.
    """

    action: Literal["buy", "wait"]
    reason: str
    reason_code: str = Field(description=f"One of: {', '.join(REASONS)}.")
    reason_values: dict[str, float | date] = Field(description="The figures in `reason`, by their fields' names.")
    buy_by: date
    price: float
    currency: str | None
    drop_probability: float | None = Field(description="That a lower price is offered by `buy_by`.")
    expected_saving: float | None = Field(description="Negative if waiting is expected to cost.")
    loss_probability: float | None = Field(description="That more is paid in the end, or the flight is gone.")
    expected_loss: float | None = Field(description="How much more, if so.")
    target_price: float | None = Field(description="With `wait`: buy at this price or less, or else on `give_up_on`.")
    give_up_on: date | None
    look_again: date | None = Field(description="With `wait`: the latest day to ask again.")
    price_level: Literal["low", "typical", "high"] | None
    typical_range: tuple[float, float] | None = Field(
        description="The middle half of this route's prices at this lead."
    )
    percentile: int | None
    price_history: list[Quote]
    cheaper_departures: list[CheaperDeparture] = Field(description="Within `flex_days`, cheapest first.")
    track_record: Record | None
