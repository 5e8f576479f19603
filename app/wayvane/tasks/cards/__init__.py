"""Cross-city card matrices."""

import polars as pl

from wayvane.tasks.cards.answers import answer, cell_rows, size
from wayvane.tasks.cards.demo import example, simulated_cards
from wayvane.tasks.cards.schemas import CardsAnswer, CardsQuestion
from wayvane.tasks.replies import one_by_one
from wayvane.tasks.task import Endpoint, Task
from wayvane_models import cards

TASK = Task(
    name="cards",
    kinds=("cards", "card-totals"),
    methods=cards.METHODS,
    history=lambda parts: cards.History(*map(pl.concat, parts.values())),
    train=cards.train,
    backtest=cards.compare,
    load=cards.Model.load,
    score=cards.score,
    endpoints=(
        Endpoint(
            name="cards",
            path="/cards/distribution",
            summary="Estimate where each city's cards are used",
            question=CardsQuestion,
            answer=CardsAnswer,
            respond=one_by_one(answer),
            rows=cell_rows,
            example=example,
            size=size,
            quick=False,
            cached=True,
        ),
    ),
    demo=simulated_cards,
)
