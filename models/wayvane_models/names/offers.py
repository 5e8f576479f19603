"""What makes quotes one series: a flight, in one cabin and currency, for one length of stay."""

import polars as pl

from wayvane_models.names.flight_numbers import with_split_flight_numbers

ONE_WAY = -1
ECONOMY = "economy"
CABINS = {
    ECONOMY: ("", "y", "eco", "coach", "economy class", "经济舱"),
    "premium economy": ("w", "premium", "premium_economy", "premium-economy", "超级经济舱"),
    "business": ("c", "j", "business class", "公务舱", "商务舱"),
    "first": ("f", "first class", "头等舱"),
}
_CABIN_OF = {spelling: cabin for cabin, spellings in CABINS.items() for spelling in spellings}
_OPTIONAL = dict.fromkeys(("airline", "flight_number", "cabin", "departure_time"), pl.String) | {
    "return_date": pl.Date,
    "sold_out": pl.Boolean,
}


def cabin_named(text: str) -> str:
    return _CABIN_OF.get(text.lower(), text.lower())


def identified(quotes: pl.DataFrame) -> pl.DataFrame:
    """Adds `flight` (its number, else its time, else empty) and `nights`, and spells the other names one way."""
    quotes = quotes.with_columns(
        (pl.col(name) if name in quotes.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in _OPTIONAL.items()
    )
    return with_split_flight_numbers(quotes, "airline").with_columns(
        _code_in_capitals(pl.col("origin")),
        _code_in_capitals(pl.col("destination")),
        _code_in_capitals(pl.col("airline").fill_null("")),
        pl.col("cabin").fill_null("").str.to_lowercase().replace(_CABIN_OF),
        flight=pl.coalesce("flight_number", "departure_time", pl.lit("")),
        nights=(pl.col("return_date") - pl.col("departure_date")).dt.total_days().fill_null(ONE_WAY).cast(pl.Int16),
    )


def _code_in_capitals(name: pl.Expr) -> pl.Expr:
    return pl.when(name.str.len_bytes() <= 3).then(name.str.to_uppercase()).otherwise(name)
