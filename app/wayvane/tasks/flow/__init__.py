"""Passenger flow at hubs."""

import polars as pl

from wayvane.tasks.flow.answers import answer, forecast_rows, size
from wayvane.tasks.flow.demo import simulated_flow, with_gales
from wayvane.tasks.flow.schemas import FlowAnswer, FlowQuestion
from wayvane.tasks.replies import one_by_one
from wayvane.tasks.task import Endpoint, Task
from wayvane_models import flow

TASK = Task(
    name="flow",
    kinds=("flow", "flow-inputs"),
    methods=flow.METHODS,
    history=lambda parts: flow.History(*map(pl.concat, parts.values())),
    train=flow.train,
    backtest=flow.compare,
    load=flow.Model.load,
    score=flow.score,
    endpoints=(
        Endpoint(
            name="flow",
            path="/flow/forecast",
            summary="Forecast a hub's passengers",
            question=FlowQuestion,
            answer=FlowAnswer,
            respond=one_by_one(answer),
            rows=forecast_rows,
            example=lambda today: {"hub": "Border Crossing", "horizon": 7, "levels": [80], "capacity": 150_000},
            size=size,
            aliases={"levels": "level", "horizon": "steps"},
            decisive="timestamp days months horizon_days",
            quick=False,
            cached=True,
        ),
    ),
    demo=lambda today: with_gales(simulated_flow(today), today),
    update=lambda history, parts: history.updated(*map(pl.concat, parts.values())),
    settings=flow.SETTINGS,
)
