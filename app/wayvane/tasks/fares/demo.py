"""A simulated search log: one flight is tracked daily, and the others are quoted when a customer searches."""

from datetime import date

import polars as pl

from wayvane_models import fares

TRACKED, SEARCHED_SHARE = "CA1831", 0.4
STAYS = {3: 1.9, 4: 1.8, 7: 1.7}
"""For so many nights, a return costs this many single fares."""


def simulated_search_log(today: date) -> pl.DataFrame:
    price, flight = pl.col("price"), pl.col("flight_number")
    singles = fares.simulate_fares(today).with_columns(seller=pl.lit("Airline"), stops=0, bags=1)
    light = singles.filter(flight == "MU5104").with_columns((price * 0.9).round(), seller=pl.lit("Agency"), bags=0)
    returns = [
        singles.filter(flight == "CA1557").with_columns(
            (price * factor).round(), return_date=pl.col("departure_date") + pl.duration(days=nights)
        )
        for nights, factor in STAYS.items()
    ]
    log = pl.concat([singles, light, *returns], how="diagonal")
    search = pl.struct("origin", "destination", "departure_date", "return_date", "query_date")
    return log.filter((flight == TRACKED) | (search.hash() % 100 < 100 * SEARCHED_SHARE))
