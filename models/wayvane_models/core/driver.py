"""Training, for every task: backtest the methods, choose one, refit on all the data, and report."""

from datetime import datetime
from typing import Protocol, TypeVar

import polars as pl

from wayvane_models.core.selection import Choice, beside_baseline, choose
from wayvane_models.training import Table, Trained

T = TypeVar("T", covariant=True)


class Trainer(Protocol[T]):
    """A task's part. Its methods are called once each, in this order."""

    subject: str
    """What is forecast, in words that begin a sentence."""
    baseline: str
    untested: str | None
    """As `choose` takes it."""
    through: datetime
    notes: list[str]

    def backtest(self) -> pl.DataFrame:
        """Each method's out-of-sample errors, as it would be served, in the schema `LOSSES`."""

    def refit(self, choice: Choice) -> T: ...

    def report(self, choice: Choice) -> list[Table]: ...


def run(trainer: Trainer[T]) -> Trained[T]:
    losses = trainer.backtest()
    choice = choose(losses, trainer.baseline, trainer.untested)
    model, report = trainer.refit(choice), trainer.report(choice)
    notes = trainer.notes + ([] if choice.proven else [_why_unproven(trainer.subject, choice, losses)])
    return Trained(model, choice.method, trainer.through, beside_baseline(losses, choice), report, notes)


def _why_unproven(subject: str, choice: Choice, losses: pl.DataFrame) -> str:
    tested = losses["method"].n_unique() > 1
    why = "no method clearly beat the baseline in the backtest" if tested else "there is too little history to test on"
    role = "the baseline" if choice.method == choice.baseline else "and answers say that it is untested"
    return f"{subject} get {choice.method}, {role}: {why}."
