"""A time without a zone. JSON Schema's `date-time` would promise an offset."""

from datetime import datetime
from typing import Annotated

from pydantic import WithJsonSchema

LocalTime = Annotated[datetime, WithJsonSchema({"type": "string", "format": "date-time-local"})]
