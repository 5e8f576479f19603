"""Public holidays by ISO 3166 code."""

from collections.abc import Mapping
from datetime import date
from functools import lru_cache


@lru_cache(4096)
def holidays_in(country: str, year: int) -> Mapping[date, str]:
    """The year's holidays by date, named in English. A country without a calendar has none."""
    import holidays

    try:
        return dict(holidays.country_holidays(country, years=year, language="en_US"))
    except NotImplementedError:
        return {}
