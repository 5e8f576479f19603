from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

from tests.flow.hubs import daily, forecast, rows, series
from wayvane_models.calendars import has_calendar, holidays_in
from wayvane_models.errors import InputError
from wayvane_models.flow import History


@pytest.mark.parametrize(("step", "name"), [("1h", "hourly"), ("1d", "daily"), ("1w", "weekly"), ("1mo", "monthly")])
def test_the_frequency_is_found_through_gaps_which_stay_unknown(step, name):
    whole = rows(np.arange(20) + 1, step)
    found = series(whole[[0, 1, 2, 7, 8, 12, 13, 14, 18]].reverse())
    assert found.frequency.name == name
    assert np.flatnonzero(~np.isnan(found.values)).tolist() == [0, 1, 2, 7, 8, 12, 13, 14, 18]
    assert found.times(found.ahead(1)).tolist() == [whole["timestamp"][19]]


def test_months_dated_by_their_last_day_continue_so():
    found = series(rows([5, 6, 7, 8, 9], "1mo", datetime(2023, 7, 31)))
    assert [time.day for time in found.times(found.ahead(4)).tolist()] == [31, 31, 29, 31]


def test_too_fine_a_step_is_refused_with_the_cause():
    with pytest.raises(InputError, match="Add them up by 5 minutes"):
        series(rows([1, 2, 3, 4], "1m"))


def test_a_hub_with_one_observation_is_counted_like_the_others():
    history = History(pl.concat([rows(daily(30)), rows([70], hub="New")]).drop("calendars"))
    assert forecast(history.series("New"), 2).distribution.passengers == pytest.approx([70, 70])


def test_nothing_after_as_of_changes_a_forecast():
    counts, as_of = daily(200), datetime(2022, 5, 1)
    changed = rows(counts).with_columns(
        pl.when(pl.col("timestamp") > as_of).then(0).otherwise("passengers").alias("passengers"),
        pl.when(pl.col("timestamp") > as_of).then(pl.lit("CN")).alias("calendars"),
    )
    one, other = (forecast(History(frame).series("Hub", as_of)) for frame in (rows(counts), changed))
    assert one.times[0] == np.datetime64("2022-05-02")
    assert np.array_equal(one.distribution.interval(80), other.distribution.interval(80))


def test_the_spring_festival_moves_and_make_up_days_are_workdays():
    found = forecast(series(rows(daily(14), start=datetime(2018, 12, 10), calendars="CN")), 60).holidays
    days = {each.date: each for each in found}
    assert days[date(2018, 12, 29)][1:] == ("Make-up workday", "CN", False)
    assert "Spring Festival" in days[date(2019, 2, 5)].name
    assert "Spring Festival" in holidays_in("CN", 2020)[date(2020, 1, 25)]


def test_calendars_have_hong_kongs_easter_and_regions():
    assert holidays_in("HK", 2025)[date(2025, 4, 18)] == "Good Friday"
    assert holidays_in("AU-VIC", 2025)[date(2025, 11, 4)] == "Melbourne Cup Day"
    assert not has_calendar("XX")
    assert not has_calendar("XX-NSW")
