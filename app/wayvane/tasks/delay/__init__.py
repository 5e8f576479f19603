"""Delay grades."""

import polars as pl

from wayvane.tasks.delay.answers import (
    answer_rows,
    connection_rows,
    respond,
    respond_about_connections,
    respond_in_bulk,
)
from wayvane.tasks.delay.demo import new_york_flights
from wayvane.tasks.delay.schemas import ConnectionAnswer, ConnectionQuestion, DelayAnswer, DelayQuestion
from wayvane.tasks.task import Endpoint, Parts, Task
from wayvane_models import delay


def history_of(parts: Parts) -> delay.History:
    return delay.History(*map(pl.concat, parts.values()))


TASK = Task(
    name="delay",
    kinds=("flights", "weather", "weather-forecasts"),
    methods=delay.METHODS,
    history=history_of,
    train=delay.train,
    backtest=delay.compare,
    load=delay.Model.load,
    score=delay.score,
    endpoints=(
        Endpoint(
            name="delay",
            path="/delay/grade",
            summary="Grade a flight's delay",
            question=DelayQuestion,
            answer=DelayAnswer,
            respond=respond,
            respond_in_bulk=respond_in_bulk,
            rows=answer_rows,
            example=lambda today: {
                "flight_date": "2013-07-19",
                "carrier": "AA",
                "flight_number": "177",
                "lead_minutes": 120,
                "explain": True,
            },
            aliases={"lead_minutes": "lead"},
            decisive="lead_hours",
            file=True,
            get=True,
        ),
        Endpoint(
            name="connection",
            path="/delay/connection",
            summary="The chance of missing a connection",
            question=ConnectionQuestion,
            answer=ConnectionAnswer,
            respond=respond_about_connections,
            rows=connection_rows,
            example=lambda today: {
                "inbound": {"flight_date": str(today), "flight_number": "B6517", "origin": "BOS", "destination": "JFK"}
                | {"sched_dep": "14:00", "sched_arr": "15:15"},
                "outbound": {"flight_date": str(today), "flight_number": "B6623", "origin": "JFK", "destination": "LAX"}
                | {"sched_dep": "16:30"},
                "transfer_minutes": 40,
            },
            size=lambda question, history: 5000,
        ),
    ),
    demo=lambda today: new_york_flights(),
    demo_is_simulated=False,
    update=lambda history, parts: history.updated(*map(pl.concat, parts.values())),
    archive=lambda files, engine: delay.Archive(
        files["flights"], files["weather"], engine, forecasts=files["weather-forecasts"]
    ),
    warm_up=lambda model, history: delay.warm_up(model, history) if model else None,
    reach=delay.REACH,
    settings=delay.SETTINGS,
)
