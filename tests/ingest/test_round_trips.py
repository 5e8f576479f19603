"""A table in any supported spelling reads back equal or is refused, and is never different."""

import csv
import io
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.ingest.files import workbook
from wayvane.errors import Invalid
from wayvane.ingest.faults import FAULT
from wayvane.ingest.files import Unpacker
from wayvane.ingest.kinds import KINDS
from wayvane.ingest.limits import NONE
from wayvane.ingest.options import ReadOptions
from wayvane.ingest.reader import Reader

DAYS = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%y",
    "%y.%m.%d",
    "%m/%d/%y",
    "%Y%m%d",
    "%d-%b-%y",
    "%Y年%m月%d日",
    None,
]
MONTHS = ["%Y-%m", "%Y%m", "%m/%Y", "%b-%y", "%B %Y", "%Y.%m", *DAYS]
CLOCKS = [
    lambda t: f"{t:%H:%M}",
    lambda t: f"{t:%H%M}",
    lambda t: f"{t.hour}.{t:%M}",
    lambda t: f"{100 * t.hour + t.minute}.0",
    lambda t: f"{t:%I:%M %p}",
    lambda t: float(f"{t.hour}.{t:%M}"),
    lambda t: ((60 * t.hour + t.minute) / 1440, "hh:mm"),
]
AMOUNTS = [
    lambda n: f"{n:.2f}",
    lambda n: f"{n:,.2f}".removesuffix(".00"),
    lambda n: f"{n:,.2f}".removesuffix(".00").translate({44: 46, 46: 44}),
    lambda n: f"{n:,.2f}".replace(",", " ").replace(".", ","),
    lambda n: n,
]
FILES = st.tuples(
    st.sampled_from([",", ";", "\t", "xlsx"]),
    st.sampled_from([[], [["Report"], []]]),
    st.sampled_from([[], [["Total"]]]),
)
STARTS = st.dates(date(2001, 1, 1), date(2023, 12, 31))


def read_back(folder, kind, rows, file, columns):
    """The rows, or None if the file or any of its rows is refused."""
    separator, above, below = file
    if separator == "xlsx":
        content = workbook([*above, *rows, *below])
    else:
        plain = ([time(*divmod(round(c[0] * 1440), 60)) if isinstance(c, tuple) else c for c in row] for row in rows)
        csv.writer(text := io.StringIO(), delimiter=separator).writerows([*above, *plain, *below])
        content = text.getvalue().encode()
    (path := folder / "table").write_bytes(content)
    reader = Reader(KINDS[kind], ReadOptions(), datetime.now(UTC), folder)
    with suppress(Invalid):
        ((_, parsed),) = reader.read(Unpacker(folder, NONE).files([("table", path)]))
        return parsed.select(columns).rows() if parsed[FAULT].is_null().all() else None
    return None


def spelled(day, spelling):
    return day.strftime(spelling) if spelling else day


@settings(max_examples=150)
@given(STARTS, st.sampled_from(["day", "week", "month"]), st.data(), FILES, st.sampled_from(AMOUNTS))
def test_a_series(tmp_path_factory, start, step, data, file, amount):
    steps = sorted(data.draw(st.sets(st.integers(0, 14), min_size=1) | st.builds(range, st.integers(1, 15))))
    if step == "month":
        days, spellings = (
            [date(start.year + (start.month + n) // 12, (start.month + n) % 12 + 1, 1) for n in steps],
            MONTHS,
        )
    elif step == "week":
        days, spellings = [start + timedelta(7 * n - start.weekday()) for n in steps], ["%G-W%V", "%G%V", *DAYS]
    else:
        days, spellings = [start + timedelta(n) for n in steps], DAYS
    spelling = data.draw(st.sampled_from(spellings))
    counts = data.draw(st.lists(st.integers(0, 3_000_000), min_size=len(days), max_size=len(days)))
    header = step if spelling == "%G%V" else data.draw(st.sampled_from([step, "date"]))
    rows = [
        ["hub", header, "passengers"],
        *(["Pier", spelled(d, spelling), amount(n)] for d, n in zip(days, counts, strict=True)),
    ]
    found = read_back(tmp_path_factory.mktemp("t"), "flow", rows, file, ["timestamp", "passengers"])
    assert found in (None, [(datetime.combine(day, time()), count) for day, count in zip(days, counts, strict=True)])
    assert found or spelling not in ("%Y-%m-%d", "%Y%m%d", None) or amount is AMOUNTS[2]


@settings(max_examples=150)
@given(
    STARTS,
    st.lists(
        st.tuples(
            st.integers(0, 40), st.integers(0, 287), st.integers(1, 9999) | st.integers(1, 10**6).map(lambda n: n / 100)
        ),
        min_size=1,
        max_size=6,
    ),
    st.tuples(
        st.sampled_from(DAYS),
        st.sampled_from(CLOCKS),
        st.sampled_from(AMOUNTS),
        st.sampled_from(["{}", "€{}", "{} EUR"]),
    ),
    FILES,
)
def test_quotes(tmp_path_factory, seen, quotes, spellings, file):
    day, clock, amount, sign = spellings
    quotes = [(seen, seen + timedelta(lead), time(*divmod(5 * slot, 60)), price) for lead, slot, price in quotes]
    header = ["from", "to", "currency", "query_date", "departure_date", "departure_time", "price"]
    rows = [
        ["A", "B", "EUR", spelled(a, day), spelled(b, day), clock(t), sign.format(amount(p))] for a, b, t, p in quotes
    ]
    found = read_back(tmp_path_factory.mktemp("t"), "fares", [header, *rows], file, header[3:])
    assert found in (None, [(a, b, f"{t:%H:%M}", price) for a, b, t, price in quotes])
