"""Simulated transit-card use in the Pearl River Delta, by month."""

from datetime import date
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wayvane_models.cards import Periods

CITIES = {
    # millions of transactions a month, and kilometres east and north of Guangzhou
    "Dongguan": (2.4, 50, -12),
    "Foshan": (3.1, -15, -12),
    "Guangzhou": (5.2, 0, 0),
    "Huizhou": (1.2, 118, -2),
    "Jiangmen": (0.9, -19, -61),
    "Shenzhen": (4.8, 82, -65),
    "Zhongshan": (1.0, 13, -68),
    "Zhuhai": (0.8, 32, -95),
}
MONTHS = Periods(date(2020, 1, 1), months=1)
MATRICES, TOTALS_ONLY = 48, 2


def simulated_cards(today: date) -> dict[str, pl.DataFrame]:
    """Four years of matrices, then two months of which only the totals are known."""
    now, names = MONTHS.number(today), list(CITIES)
    pairs = {"issuer": np.repeat(names, len(names)), "city": np.tile(names, len(names))}
    matrices = [
        pl.DataFrame({"period": MONTHS.start(month), **pairs, "transactions": _matrix(month).ravel()})
        for month in range(now - TOTALS_ONLY - MATRICES, now - TOTALS_ONLY)
    ]
    totals = [
        pl.DataFrame({"period": MONTHS.start(month), "city": names, "issued": cells.sum(1), "spent": cells.sum(0)})
        for month in range(now - TOTALS_ONLY, now)
        for cells in [_matrix(month)]
    ]
    amount = (pl.col("transactions") * pl.when(pl.col("issuer") == pl.col("city")).then(2.35).otherwise(4.1)).round(2)
    return {"cards": pl.concat(matrices).with_columns(amount=amount), "card-totals": pl.concat(totals)}


def example(today: date) -> dict[str, Any]:
    month = MONTHS.number(today)
    issued = dict(zip(CITIES, _matrix(month).sum(axis=1).round(-3).tolist(), strict=True))
    return {"period": str(MONTHS.start(month)), "issued": issued, "top": 3}


def _matrix(month: int) -> NDArray[np.float64]:
    """A gravity model, in which each pair of cities has a season and a slow tide of its own."""
    size, east, north = np.array(list(CITIES.values())).T
    distance = np.hypot(east[:, None] - east, north[:, None] - north)
    season, tide = np.random.default_rng(0).uniform(0, 2 * np.pi, (2, *distance.shape))
    noise = np.random.default_rng(abs(month)).normal(0, 0.03, distance.shape)
    swing = 0.15 * np.sin(2 * np.pi * month / 12 + season) + 0.25 * np.sin(month / 30 + tide) + noise
    away = 0.05 * np.outer(size, size**0.7) * np.exp(-distance / 50 + swing)
    return (1e6 * np.where(distance > 0, away, 0.85 * size * np.exp(swing / 4))).round()
