"""The request and the answer of `/cards/distribution`."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from wayvane.tasks.schemas import Answer, Count, Day, Name, Question, month_as_day
from wayvane_models.cards import LEVELS, MAX_CITIES, Measure
from wayvane_models.names import folded

ByCity = Annotated[dict[Name, Count], Field(max_length=MAX_CITIES, fail_fast=True)]
Matrix = list[list[float]]
Period = Annotated[Day, BeforeValidator(month_as_day)]


class BaseMatrix(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    cities: list[Name] = Field(min_length=1, max_length=MAX_CITIES, fail_fast=True)
    transactions: list[Annotated[list[Count], Field(fail_fast=True)]] = Field(
        fail_fast=True,
        validation_alias=AliasChoices("transactions", "amounts"),
        description="Rows are issuers, and columns are cities of use.",
    )

    @model_validator(mode="after")
    def _square(self) -> Self:
        count = len(self.cities)
        if len(set(map(folded, self.cities))) < count:
            raise ValueError("a city is named twice")
        if len(self.transactions) != count or any(len(row) != count for row in self.transactions):
            raise ValueError(f"{count} cities need {count} rows of {count} numbers")
        return self


class CardsQuestion(Question):
    period: Period | None = Field(None, description="A day in it. By default, the one after the latest matrix.")
    measure: Measure | None = Field(
        None, description="Of all figures in the request and the answer. Default: `transactions`, if any are stored."
    )
    issued: ByCity = Field({}, description="Transactions by the card's home city, for all cities or some.")
    spent: ByCity = Field({}, description="Transactions by the city where they happened, for all cities or some.")
    local: ByCity = Field({}, description="The known use of each city's cards at home.")
    known: dict[Name, ByCity] = Field(
        {}, max_length=MAX_CITIES, fail_fast=True, description="Known cells, by issuer and city of use."
    )
    base: BaseMatrix | None = Field(None, description="A matrix to start from, in place of all that is stored.")
    tolerance: float = Field(0.02, ge=0, le=0.5, description="The largest gap between the totals to reconcile.")
    level: float = Field(80, ge=LEVELS[0], le=LEVELS[-1], description="The ranges' probability, in percent.")
    threshold: float | None = Field(None, ge=0, description="For `bp`: stop once its error is this low.")
    top: int = Field(10, ge=0, le=1000, description="How many of the largest flows and changes to list.")

    @model_validator(mode="after")
    def _one_value_a_cell(self) -> Self:
        for city, transactions in self.local.items():
            if self.known.get(city, {}).get(city, transactions) != transactions:
                raise ValueError(f"`local` and `known` disagree about {city}")
        return self


class Ranges(BaseModel):
    level: float
    low: Matrix
    high: Matrix
    net_low: list[float] | None = None
    net_high: list[float] | None = None


class Flow(BaseModel):
    issuer: str
    city: str
    transactions: float | None = None
    amount: float | None = None
    share: float
    change: float = Field(description="Since the latest matrix.")


class Reconciliation(BaseModel):
    side: Literal["issued", "spent"] = Field(description="The totals that were scaled.")
    issued: float
    spent: float = Field(description="With `issued`, the sums as they were given.")
    factor: float


class Descent(BaseModel):
    periods: int = Field(description="Those whose totals it learnt from.")
    steps: int
    first_error: float
    error: float = Field(description="Half the sum of the squared misses of `spent`, as the paper has it.")


class CardsAnswer(Answer):
    period: date | None
    latest_matrix: date | None = Field(description="The period of the newest matrix used. Null for a `base`.")
    cities: list[str] = Field(description="The order of the rows (issuers) and of the columns (cities of use).")
    shares: Matrix
    measure: Measure
    transactions: Matrix | None = Field(description="Null with `amount`.")
    amounts: Matrix | None = Field(description="With `amount`: in whole cents, which add up to the given totals.")
    net: list[float] | None = Field(description="With `amount`: what each city is owed, less what it owes.")
    ranges: Ranges
    largest_flows: list[Flow]
    largest_changes: list[Flow]
    guessed_cities: list[str] = Field(description="Those of which no matrix tells.")
    reconciliation: Reconciliation | None
    residual: float = Field(description="The largest relative miss of a given total, after reconciliation.")
    converged: bool
    bp: Descent | None
