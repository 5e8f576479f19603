"""Training, comparing and scoring, over every frequency in a history."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

from wayvane_models.flow.backtest import Backtest, Trial
from wayvane_models.flow.data.cases import cases_of
from wayvane_models.flow.data.frequency import Frequency, NotCovered
from wayvane_models.flow.data.history import History
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.forecaster import MEMBERS, Forecaster
from wayvane_models.flow.methods import chronos
from wayvane_models.flow.model import BASELINE, BLEND, UNTRAINED, FlowModel, FrequencyModel, name_of
from wayvane_models.flow.report import tables
from wayvane_models.training import Options, Table, Trained, TrainingError, as_errors, joined_errors

METHODS = (*MEMBERS, BLEND)
SETTINGS = ("chronos",)
"""`chronos` is a folder or a name on Hugging Face to load Chronos-2 from, or `off`."""


def default_members(frequency: Frequency) -> tuple[str, ...]:
    """The statistical models know of no holidays, so one is tried only where a step is longer than a day."""
    return (BASELINE, UNTRAINED, "xgboost", *(() if frequency.per_day else ("theta",)))


def train(history: History, options: Options) -> Trained[FlowModel]:
    backtests, notes = _backtests(history, options, everything=False)
    plans, errors = {}, []
    for backtest in backtests:
        name = backtest.frequency.name
        options.progress(f"Fitting {name} hubs", 0)
        plan = plans[name] = backtest.plan()
        options.progress(f"Fitting {name} hubs", 1)
        errors.append(_errors(backtest.trials, backtest.winner()))
        notes.append(_choice(backtest, plan))
    winners = {name_of(plan.weights) for plan in plans.values()}
    report = [table for backtest in backtests for table in tables(backtest)]
    method = winners.pop() if len(winners) == 1 else BLEND
    return Trained(FlowModel(plans), method, history.newest, joined_errors(errors), report, notes)


def compare(history: History, options: Options) -> list[Table]:
    """Every method beside the baseline, on the same origins."""
    backtests, notes = _backtests(history, options, everything=True)
    report = [table for backtest in backtests for table in tables(backtest)]
    if not report:
        raise TrainingError("No hub has the 4 observations, not all the same, that a backtest needs.")
    return report + ([Table("Left out", [{"note": note} for note in notes])] if notes else [])


def score(model: FlowModel, history: History, since: datetime) -> pl.DataFrame:
    errors = []
    for frequency, hubs in history.by_frequency()[0].items():
        cases = [case for case in cases_of(hubs) if case.moment >= np.datetime64(since)]
        trials = (Trial(case, Forecaster(case.past, len(case.actual), model.plan(frequency))) for case in cases)
        errors.append(_errors(trials, BLEND))
    return joined_errors(errors)


def _backtests(history: History, options: Options, everything: bool) -> tuple[list[Backtest], list[str]]:
    options.check_methods(METHODS)
    groups, refused = history.by_frequency()
    notes = [f"{hub} is left out. {reason}" for hub, reason in refused.items()][:20]
    if not groups:
        raise TrainingError(" ".join(["There is no hub to train on.", *notes[:3]]))
    source = _chronos_source(next(iter(groups.values()))[0], options, notes)
    asked = {*(MEMBERS if everything else options.methods)} - {"chronos"} | ({"chronos"} if source else set())
    backtests = []
    for frequency, hubs in groups.items():
        members = [name for name in MEMBERS if name in asked or name in default_members(frequency)]
        backtests.append(Backtest(hubs, members, source, options))
    return backtests, notes


def _chronos_source(sample: Series, options: Options, notes: list[str]) -> str | None:
    source = options.settings.get("chronos", chronos.PUBLISHED)
    if source == "off" or not (chronos.is_installed() or "chronos" in (*options.methods, *options.settings)):
        return None
    options.progress("Loading Chronos-2", 0)
    try:
        chronos.chronos(source, sample, 1)
    except NotCovered as refusal:
        notes.append(f"Chronos-2 is left out: {refusal}.")
        return None
    return str(Path(source).resolve()) if Path(source).is_dir() else source


def _choice(backtest: Backtest, plan: FrequencyModel) -> str:
    hubs = f"{backtest.frequency.name.capitalize()} hubs"
    if name_of(plan.weights) == BASELINE:
        return f"{hubs} get the baseline, which no other method beat in the backtest."
    shares = ", ".join(f"{weight:.0%} {name}" for name, weight in plan.weights.items())
    return f"{hubs} get {shares}{'' if backtest.trials else ', with too little history for a backtest'}."


def _errors(trials: Iterable[Trial], method: str) -> pl.DataFrame:
    rows = [
        (case.past.frequency.name, case.hub, case.moment.item(), trial.error(method), trial.error(BASELINE), known)
        for trial in trials
        if (known := int(np.isfinite((case := trial.case).actual).sum()))
    ]
    names = ["frequency", "hub", "moment", "error", "baseline", "forecasts"]
    return as_errors(pl.DataFrame(rows, names, orient="row"), names[:3])
