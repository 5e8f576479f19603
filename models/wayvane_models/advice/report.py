"""What following advice saved. Every choice in a backtest is a traveller who arrives on that day."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from typing_extensions import TypedDict

from wayvane_models.advice.episodes import Waits
from wayvane_models.advice.method import Outlook
from wayvane_models.core.selection import as_losses
from wayvane_models.fares.data.cases import NEAR_LEAD
from wayvane_models.fares.data.keys import Prices, day_of, departure_of
from wayvane_models.training import Row, Table


class Record(TypedDict):
    """How a way of buying did in a backtest. All but `travellers` are shares."""

    travellers: int
    waited: float
    share_of_best_saving: float
    mean_saving: float
    paid_more: float
    paid_more_by: float


class Results(TypedDict):
    """Of the travellers who were told to wait: what happened, beside what they were told. Savings are shares."""

    travellers: int
    waited: int
    saving: float
    stated_saving: float
    paid_more: float
    stated_paid_more: float


def paid(waits: Waits, waiting: NDArray[np.bool_]) -> Prices:
    return np.where(waiting, waits.episodes.cost_of_waiting(waiting), waits.episodes.offered)


def losses_of(waits: Waits, method: str, waiting: NDArray[np.bool_]) -> pl.DataFrame:
    """In the schema `LOSSES`. The travellers of one departure date gain and lose together."""
    keys, lowest = waits.choices.keys, np.fmin(waits.episodes.offered, waits.episodes.lowest_to_come())
    rows = {"key": keys, "days": waits.choices.ahead, "departure": departure_of(keys), "moment": day_of(keys)}
    frame = pl.DataFrame(rows | {"error": paid(waits, waiting) - lowest}).unique(["key", "days"], maintain_order=True)
    frame = frame.with_columns(pl.col("moment").cast(pl.Date), method=pl.lit(method), forecasts=1)
    return as_losses(frame, case=["key", "days"], group=["departure"])


def record_of(waits: Waits, waiting: NDArray[np.bool_]) -> Record:
    offered, cost = waits.episodes.offered, paid(waits, waiting)
    best, saved, more = (
        np.maximum(offered - waits.episodes.lowest_to_come(), 0).sum(),
        (offered - cost).sum(),
        cost > offered,
    )
    return Record(
        travellers=len(offered),
        waited=round(float(waiting.mean()), 4),
        share_of_best_saving=round(float(saved / best), 4) if best else 0,
        mean_saving=round(float(saved / offered.sum()), 4),
        paid_more=round(float(more.mean()), 4),
        paid_more_by=round(float((cost / offered - 1)[more].mean()), 4) if more.any() else 0,
    )


def results_of(waits: Waits, waiting: NDArray[np.bool_], saving: NDArray[Any], risk: NDArray[Any]) -> Results:
    offered, cost = waits.episodes.offered[waiting], paid(waits, waiting)[waiting]
    total, count = offered.sum() or 1, len(offered) or 1
    return Results(
        travellers=len(waiting),
        waited=len(offered),
        saving=round(float((offered - cost).sum() / total), 4),
        stated_saving=round(float(saving[waiting] @ offered / total), 4),
        paid_more=round(float((cost > offered).sum() / count), 4),
        stated_paid_more=round(float(risk[waiting].sum() / count), 4),
    )


def beside_fixed_days(title: str, waits: Waits, records: dict[str, Record]) -> Table:
    fixed = {lead: record_of(waits, waits.choices.lead > lead) for lead in range(1, NEAR_LEAD + 1)}
    best = max(fixed, key=lambda lead: fixed[lead]["mean_saving"])
    baselines = {
        "buy at once": record_of(waits, np.zeros(len(waits.choices), bool)),
        f"best fixed day, in hindsight: {best} before": fixed[best],
    }
    rows = [
        {"policy": name} | {key.replace("_", " "): value for key, value in record.items() if key != "travellers"}
        for name, record in (baselines | records).items()
    ]
    return Table(title, rows)  # type: ignore[arg-type]


def calibration(waits: Waits, outlook: Outlook, waiting: NDArray[np.bool_]) -> Table:
    episodes = waits.episodes
    chances = {
        "a lower price": (outlook.drop_probability, episodes.lowest_to_come() < episodes.offered),
        "a loss": (outlook.loss_probability, episodes.cost_of_waiting(waiting) > episodes.offered),
    }
    rows: list[Row] = []
    for name, (stated, happened) in chances.items():
        fifth = np.minimum(stated * 5, 4).astype(int)
        for chosen in (fifth == each for each in np.unique(fifth)):
            rates = {"stated": float(stated[chosen].mean()), "happened": float(happened[chosen].mean())}
            rows.append({"chance of": name, "travellers": int(chosen.sum()), **rates})
    return Table("Advice: the stated chances beside what happened", rows)
