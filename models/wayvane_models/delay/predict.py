"""Grades of flights: as plain data for a few, and as a table for many."""

from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np
import polars as pl

from wayvane_models.core.frames import Frame, When, as_moment, given_back, is_pandas
from wayvane_models.delay import remarks
from wayvane_models.delay.data.flights import CLOCKS, Event, as_flights, records_of_frame, records_of_objects
from wayvane_models.delay.data.history import History
from wayvane_models.delay.data.units import Floats, Ints, to_minutes
from wayvane_models.delay.grades import STATUSES, Grades
from wayvane_models.delay.method import BASELINE
from wayvane_models.delay.model import Model
from wayvane_models.delay.reasons import reasons
from wayvane_models.errors import InputError, NotInHistory
from wayvane_models.wording import Language

SCHEDULE = ("origin", "destination", *CLOCKS)
NO_SCHEDULE = f"This flight is not in the history, or has several legs there. Give its {', '.join(SCHEDULE)}."


class Query(Protocol):
    """One flight. What is None is taken from the history."""

    flight_date: date
    carrier: str
    flight_number: str
    origin: str | None
    destination: str | None
    sched_dep: str | None
    sched_arr: str | None
    tail_number: str | None
    dep_delay: float | None
    as_of: datetime | None
    lead_minutes: int | None
    explain: bool
    estimated_dep: str | None
    thresholds: Sequence[int] | None
    language: Language | None


def grade(
    model: Model,
    history: History,
    flights: Frame,
    when: When | timedelta,
    method: str | None = None,
    *,
    event: Event | None = None,
    thresholds: Sequence[int] = (),
) -> Frame:
    """A row for each flight, as of a moment or a time before its departure. It is null if the flight is not known."""
    lead = when // timedelta(minutes=1) if isinstance(when, timedelta) else None
    now = datetime.now(UTC) if isinstance(when, timedelta) else as_moment(when, "when")
    asked = as_flights(flights).with_columns(lead_minutes=pl.lit(lead, pl.Int64), as_of=None)
    graded, each = (
        predict_table(model.of_event(event), history, asked, now, method, thresholds),
        pl.selectors.starts_with("probability_"),
    )
    graded = graded.select("grade", pl.concat_arr(each).alias("probabilities"), ~each - pl.selectors.by_name("grade"))
    table = pl.DataFrame({"row": np.arange(len(asked))}).join(graded, on="row", how="left", maintain_order="left")
    table = table.with_columns(
        warnings=pl.when(pl.col("grade").is_null()).then(pl.lit(NO_SCHEDULE)).otherwise("warnings")
    )
    return given_back(table.drop("row"), is_pandas(flights))


def predict_table(
    model: Model,
    history: History,
    asked: pl.DataFrame,
    now: datetime,
    method: str | None = None,
    thresholds: Sequence[int] = (),
) -> pl.DataFrame:
    """For a table with the fields of `Query`. `row` tells which flight a grade is of; unknown ones are left out."""
    method, as_of = model.method(method).name, pl.col("as_of").cast(pl.Datetime("us", "UTC")).dt.epoch("s") // 60
    when = asked.select(when=pl.coalesce(pl.col("lead_minutes").cast(pl.Int64), as_of, to_minutes(now)))["when"]
    is_lead = asked["lead_minutes"].is_not_null().to_numpy()
    delays = np.tile(np.array(thresholds, float), (len(asked), 1))
    grades = Grades.of(model, history, records_of_frame(asked), when.to_numpy(writable=True), is_lead, method, delays)
    records, untested = grades.records, tuple(model.choice.warnings(method))
    return grades.table().select(
        pl.Series("row", grades.rows),
        "grade",
        pl.Series("label", model.labels).gather(records["grade"]),
        pl.exclude("grade"),
        *(pl.Series(f"over_{delay}", each.round(5)) for delay, each in zip(thresholds, grades.over.T, strict=True)),
        event=pl.lit(model.event),
        information=_spelled(remarks.information, records["information"]),
        method=pl.Series([method, BASELINE]).gather(records["fell_back"].astype(int)),
        warnings=_spelled(lambda bits: remarks.warnings(bits, untested), records["caveats"]),
    )


def predict(
    model: Model, history: History, queries: Sequence[Query], now: datetime, method: str | None = None
) -> list[dict[str, Any] | InputError]:
    """Each query's answer about the model's event, or why there is none."""
    delays = None
    if any(query.thresholds for query in queries):
        delays = np.zeros((len(queries), max(len(query.thresholds or ()) for query in queries)))
        for row, query in zip(delays, queries, strict=True):
            row[: len(query.thresholds or ())] = query.thresholds or ()
    return answers_of(model, history, queries, grades_of(model, history, queries, now, method, delays), method)


def grades_of(
    model: Model, history: History, queries: Sequence[Query], now: datetime, method: str | None, delays: Floats | None
) -> Grades:
    minute = to_minutes(now)
    asked, is_lead = records_of_objects(queries), np.array([q.lead_minutes is not None for q in queries])
    when = [to_minutes(q.as_of) if q.as_of else minute if q.lead_minutes is None else q.lead_minutes for q in queries]
    return Grades.of(model, history, asked, np.array(when), is_lead, model.method(method).name, delays)


def answers_of(
    model: Model, history: History, queries: Sequence[Query], grades: Grades, method: str | None
) -> list[dict[str, Any] | InputError]:
    method, rows = model.method(method).name, grades.rows.tolist()
    shared = model.event, model.labels, method, tuple(model.choice.warnings(method))
    answers = {row: _answer(grade, *shared) for row, grade in zip(rows, grades.records.tolist(), strict=True)}
    for row, chances in zip(rows, grades.over.round(5).tolist(), strict=True) if grades.over.size else ():
        if thresholds := queries[row].thresholds:
            answers[row]["over"] = dict(zip(map(str, thresholds), chances, strict=False))
    if curious := [place for place, row in enumerate(rows) if queries[row].explain]:
        cases = grades.cases[np.array(curious)]
        languages: list[Language] = [queries[rows[place]].language or "en" for place in curious]
        why, named = reasons(model, history, cases, method, languages), history.described(cases.flights).to_dicts()
        for place, found, flight in zip(curious, why, named, strict=True):
            query = queries[rows[place]]
            flight = {name: getattr(query, name) or stored for name, stored in flight.items()}
            answers[rows[place]].update(reasons=found, graded=flight)
    return [answers.get(row) or _refusal(query, history, model.event) for row, query in enumerate(queries)]


def warm_up(model: Model, history: History) -> None:
    """Makes a forecast that nobody needs, to load the compiled code."""
    flight = {"flight_date": date(2000, 1, 1), "carrier": "ZZ", "flight_number": "1", "explain": True}
    flight |= {"estimated_dep": "13:00", "thresholds": [180]}
    schedule = dict(zip(SCHEDULE, ("JFK", "LAX", "12:00", "15:00"), strict=True))
    query: Any = SimpleNamespace(**dict.fromkeys(Query.__annotations__) | flight | schedule)
    for each in filter(None, (model, model.departures)):
        predict(each, history, [query], datetime(1999, 1, 1))


def _answer(
    record: tuple[Any, ...], event: Event, labels: list[str], method: str, untested: tuple[str, ...]
) -> dict[str, Any]:
    grade, *chances, late, cancellation, median, p90, status, actual, lead, stopped, fell_back, used, caveats = record
    return {
        "event": event,
        "grade": grade,
        "label": labels[grade],
        "labels": labels,
        "probabilities": chances,
        "late_probability": late,
        "cancellation_probability": cancellation,
        "median_delay": median,
        "p90_delay": p90,
        "status": STATUSES[status],
        "actual_delay": None if actual != actual else actual,
        "lead_minutes": lead,
        "feed_stopped": stopped,
        "information": remarks.information(used),
        "reasons": None,
        "graded": None,
        "over": None,
        "method": BASELINE if fell_back else method,
        "warnings": remarks.warnings(caveats, untested),
    }


def _refusal(query: Query, history: History, event: Event) -> InputError:
    """Why the flight has no schedule."""
    name = f"{query.carrier} {query.flight_number} on {query.flight_date}"
    if len(legs := history.described(history.legs(records_of_objects([query])))) > 1:
        rows = legs.select("origin", "destination", "sched_dep").to_dicts()
        listed = ", ".join("{origin} to {destination} at {sched_dep}".format(**leg) for leg in rows)
        picks = "origin" if legs["origin"].is_unique().all() else "origin` and `destination"
        return InputError(f"{name} has {len(legs)} legs: {listed}. Give `{picks}` to pick one.", legs=rows)
    ends = "".join(f" {word} {end}" for word, end in (("from", query.origin), ("to", query.destination)) if end)
    clock = "sched_arr" if event == "arrival" else "sched_dep"
    if len(legs):
        return InputError(f"{name} has no {clock}, so its {event} cannot be graded. Give it, or another `event`.")
    needed = SCHEDULE if event == "arrival" else SCHEDULE[:3]
    missing = ", ".join(field for field in needed if getattr(query, field) is None)
    return NotInHistory(f"{name}{ends} is not stored. Import it, or add its {missing} to the request.")


def _spelled(texts: Callable[[int], tuple[str, ...]], bits: Ints) -> pl.Series:
    return pl.Series([" ".join(texts(each)) or None for each in range(bits.max(initial=0) + 1)], dtype=pl.String)[bits]
