"""Which stored rows to export or delete."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from wayvane.errors import Invalid
from wayvane.store.tables import SHAPES
from wayvane.tasks.schemas import Day, Name


class Selection(BaseModel):
    """Names match whatever their case. All that are given must match."""

    model_config = ConfigDict(extra="forbid")

    first: Day | None = Field(None, description="The first day. A fare's day is its `query_date`.")
    last: Day | None = None
    origin: Name | None = Field(None, description="Of fares or flights.")
    destination: Name | None = None
    airline: Name | None = Field(None, description="Of fares.")
    seller: Name | None = Field(None, description="Of fares.")
    carrier: Name | None = Field(None, description="Of flights.")
    airport: Name | None = Field(None, description="Of weather.")
    hub: Name | None = None
    issuer: Name | None = Field(None, description="A row of the card matrices.")
    city: Name | None = Field(None, description="A column of the card matrices, or a city of the card totals.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.first and self.last and self.first > self.last:
            raise ValueError(f"first ({self.first}) is after last ({self.last})")
        return self

    def names(self, kind: str) -> dict[str, str]:
        fields = [field for field in Selection.model_fields if field not in ("first", "last")]
        given = {field: name for field in fields if (name := getattr(self, field))}
        if strange := [field for field in given if field not in SHAPES[kind].series]:
            usable = [field for field in fields if field in SHAPES[kind].series]
            raise Invalid(f"Rows of {kind} have no {strange[0]}. They can be chosen by: {', '.join(usable)}.")
        return given


class Export(Selection):
    set_aside: bool = Field(False, description="In place of the stored rows, those that an upgrade set aside.")
