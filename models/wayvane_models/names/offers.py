"""What makes quotes one series: a flight, in one cabin and currency, for one length of stay."""

import polars as pl

from wayvane_models.names.cabins import LEGS, cabin_named
from wayvane_models.names.codes import airport_code, respelled
from wayvane_models.names.flight_numbers import THEN, joined_legs, with_split_flight_numbers

ONE_WAY = -1
USUAL_DAYS, MIN_USUAL = 28, 4
IMPLAUSIBLE_RATIO = 8.0
"""A price so many times above or below the usual one of its market's last `USUAL_DAYS` is flagged."""
_OPTIONAL = dict.fromkeys(("airline", "flight_number", "cabin", "departure_time"), pl.String) | {
    "return_date": pl.Date,
    "sold_out": pl.Boolean,
    "stops": pl.Int16,
}


def identified(quotes: pl.DataFrame) -> pl.DataFrame:
    """Adds `flight` (its number, else its time, else empty) and `nights`, and spells the other names one way.

    A connection belongs to the airline of its first leg. Its legs tell its stops, unless they include the way back.
    """
    quotes = quotes.with_columns(
        (pl.col(name) if name in quotes.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in _OPTIONAL.items()
    )
    quotes = quotes.with_columns(
        respelled(quotes["flight_number"], joined_legs),
        respelled(quotes["airline"], lambda name: name.partition(LEGS)[0]),
        *(respelled(quotes[end], airport_code) for end in ("origin", "destination")),
        respelled(quotes["cabin"].fill_null(""), cabin_named),
    )
    changes = pl.col("flight_number").str.count_matches(THEN, literal=True).cast(pl.Int16)
    return with_split_flight_numbers(quotes, "airline").with_columns(
        _code_in_capitals(pl.col("origin")),
        _code_in_capitals(pl.col("destination")),
        _code_in_capitals(pl.col("airline").fill_null("")),
        pl.col("stops").fill_null(pl.when(changes > 0, pl.col("return_date").is_null()).then(changes)),
        flight=pl.coalesce("flight_number", "departure_time", pl.lit("")),
        nights=(pl.col("return_date") - pl.col("departure_date")).dt.total_days().fill_null(ONE_WAY).cast(pl.Int16),
    )


def _code_in_capitals(name: pl.Expr) -> pl.Expr:
    return pl.when(name.str.len_bytes() <= 3).then(name.str.to_uppercase()).otherwise(name)
