"""Files of requests that are larger than a block, or only about the past."""

from datetime import date

import polars as pl

from tests.helpers import many_quotes, quotes
from wayvane.serving.answer_file import BLOCK_ROWS
from wayvane.serving.service import Service
from wayvane.tasks.fares import TASK

LAST_DAY = date(2026, 11, 6)


def test_answers_keep_the_order_of_their_requests_and_one_set_of_columns(wayvane):
    """The first block has nothing but errors, and the days of the others go back and forth."""
    wayvane.store("fares", many_quotes(100))
    number = pl.int_range(BLOCK_ROWS + 300)
    asked = pl.select(
        error=number,
        origin=pl.when(number < BLOCK_ROWS + 9).then(pl.lit("XXX")).otherwise(pl.lit("PEK")),
        destination=pl.lit("SHA"),
        departure_date=date(2026, 11, 10),
        as_of=pl.lit(LAST_DAY) - pl.duration(days=number * 37 % 90),
    )
    asked.write_csv(wayvane.folder / "asked.csv")
    said = wayvane.run("predict", "advice", "asked.csv", "-o", "answers.parquet").stdout
    table = pl.read_parquet(wayvane.folder / "answers.parquet")
    assert table["error"].cast(pl.Int64).equals(asked["error"])
    assert table["quoted_on"].tail(291).to_list() == asked["as_of"].tail(291).to_list()
    assert table.columns[-1] == "answer_error"
    assert f"{BLOCK_ROWS + 9:,} have an error, such as: No fares from XXX" in said


def test_questions_about_the_past_alone_load_no_recent_rows_and_get_the_same_answers(wayvane):
    wayvane.store("fares", many_quotes(100))
    wayvane.store("fares", quotes(query_date="2019-01-05", departure_date="2019-01-09"))
    old, endpoint, now = date(2019, 1, 5), TASK.endpoints[0], wayvane.home.settings.now()
    whole, spared, mixed = (Service(wayvane.home, [TASK], days).live["fares"] for days in ((), [old], [old, LAST_DAY]))
    assert [bool(each.window.history.partitions) for each in (whole, spared, mixed)] == [True, False, True]
    asked = [endpoint.question(origin="PEK", destination="SHA", as_of=day) for day in (old, LAST_DAY)]
    assert spared.answer(endpoint, asked, now) == whole.answer(endpoint, asked, now)
