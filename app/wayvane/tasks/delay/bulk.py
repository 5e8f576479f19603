"""The same answers for a table of questions, a column at a time."""

from collections.abc import Callable

import polars as pl

from wayvane.errors import Invalid
from wayvane.tasks.delay import remarks
from wayvane.tasks.delay.answers import DelayContext, trained_method
from wayvane_models.delay.data.flights import records_of_frame
from wayvane_models.delay.data.units import Ints, to_minutes
from wayvane_models.delay.model import PRIOR
from wayvane_models.delay.predict import Grades
from wayvane_models.names.flight_numbers import with_split_flight_numbers


def respond_in_bulk(questions: pl.DataFrame, context: DelayContext) -> pl.DataFrame:
    """Leaves out the rows that need words of their own: those with a fault, and those that ask for reasons."""
    plain = (pl.col("as_of").is_null() | pl.col("lead_minutes").is_null()) & pl.col("explain").ne_missing(True)
    answers = []
    for (name,), group in with_split_flight_numbers(questions.filter(plain), "carrier").group_by("method"):
        try:
            answers.append(_answers(group, trained_method(name, context.trained()), context))
        except Invalid:
            continue
    return pl.concat(answers) if answers else questions.select("row").clear()


def _answers(questions: pl.DataFrame, method: str, context: DelayContext) -> pl.DataFrame:
    model = context.trained()
    as_of = pl.col("as_of").cast(pl.Datetime("us", "UTC")).dt.epoch("us") // 60_000_000
    when = questions.select(pl.coalesce(pl.col("lead_minutes").cast(pl.Int64), as_of, to_minutes(context.now)))
    asked, is_lead = records_of_frame(questions), questions["lead_minutes"].is_not_null().to_numpy()
    grades = Grades.of(model, context.history, asked, when.to_series().to_numpy(writable=True), is_lead, method)

    records = grades.records
    return grades.table().select(
        questions["row"].gather(grades.rows),
        "grade",
        pl.Series("label", model.labels).gather(records["grade"]),
        pl.exclude("grade"),
        information=_spelled(remarks.information, records["information"]),
        method=pl.Series([method, PRIOR]).gather(records["fell_back"].astype(int)),
        version=pl.lit(context.version, pl.String),
        simulated=pl.lit(context.simulated),
        warnings=_spelled(remarks.warnings, records["caveats"]),
    )


def _spelled(texts: Callable[[int], tuple[str, ...]], bits: Ints) -> pl.Series:
    return pl.Series([" ".join(texts(each)) or None for each in range(bits.max(initial=0) + 1)], dtype=pl.String)[bits]
