"""A file as people really save it gives the rows of a clean one, or a message that names the cause."""

import gzip
import io
import zipfile
from datetime import date, datetime

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import Installation
from wayvane.errors import Invalid
from wayvane.ingest import writing

HEADER = "origin,destination,currency,departure_date,query_date,price"
CLEAN = f"{HEADER}\n北京首都,上海虹桥,CNY,2026-04-03,2026-03-14,1234.5\nPEK,SHA,CNY,2026-04-05,2026-03-04,980\n"
CHINESE = CLEAN.replace(HEADER, "出发机场,到达机场,币种,出发日期,查询日期,票价")
ROWS = [("PEK", date(2026, 4, 5), date(2026, 3, 4), 980), ("北京首都", date(2026, 4, 3), date(2026, 3, 14), 1234.5)]


def fares(wayvane):
    return sorted(
        wayvane.home.observations.read("fares").select("origin", "departure_date", "query_date", "price").rows()
    )


def zipped(**members):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return out.getvalue()


def dated(spelling):
    text = CLEAN
    for day in (date(2026, 4, 3), date(2026, 3, 14), date(2026, 4, 5), date(2026, 3, 4)):
        text = text.replace(str(day), day.strftime(spelling))
    return text


def workbook():
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        book.add_worksheet("Notes").write(0, 0, "Prices include taxes")
        sheet, day = book.add_worksheet("Fares"), book.add_format({"num_format": "dd/mm/yy"})
        sheet.write(1, 1, "Fares of March")
        sheet.write_row(3, 1, HEADER.split(","))
        for row, cells in enumerate(pl.read_csv(CLEAN.encode(), try_parse_dates=True).rows()):
            sheet.write_row(4 + 2 * row, 1, cells)
            sheet.write_row(4 + 2 * row, 4, cells[3:5], day)
    return out.getvalue()


VARIANTS = {
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("1234.5", "1.234,50"),
    "thousands and signs": CLEAN.replace("1234.5", '"¥1,234.50"').replace("980", "980 CNY"),
    "spaced thousands": CLEAN.replace("1234.5", "1\N{NO-BREAK SPACE}234.5"),
    "other case and spaces": CLEAN.replace(HEADER, " From ,TO,Currency,Departure Date,query-date,PRICE").replace(
        "PEK", " pek"
    ),
    "a title and empty rows": f"Fares, March 2026\n\n{CLEAN.replace('PEK', chr(10) + ',,,,,' + chr(10) + 'PEK')}\n\n",
    "Excel's separator line": "sep=;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
    "full-width letters and digits": CLEAN.replace("PEK", "\uff30\uff25\uff2b").replace("980", "\uff19\uff18\uff10"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "a byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CHINESE.replace(",", "\t").encode("utf-16"),
    "GB18030": CHINESE.encode("gb18030"),
    **{
        spelling: dated(spelling)
        for spelling in (
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d.%m.%Y",
            "%Y/%m/%d",
            "%Y%m%d",
            "%d-%b-%y",
            '"%B %d, %Y"',
            "%Y年%m月%d日",
            "%m/%d/%Y 12:00:00 AM",
        )
    },
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(fares_csv=CLEAN, readme_html="<p>About</p>"),
    "xlsx with a title and notes": workbook(),
    "JSON under a key": f'{{"items": {pl.read_csv(CLEAN.encode()).write_json()}}}',
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_a_variant_gives_the_rows_of_the_clean_file(wayvane, content):
    assert wayvane.load("fares", content).rows_read == 2
    assert fares(wayvane) == ROWS


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *(
            (name, encoding)
            for name in ("Zürich HB", "Genève", "Reë Nâgô-Duçnôfî", "Málaga")
            for encoding in ("utf-8", "cp1252")
        ),
        *((name, encoding) for name in ("罗湖", "北京南站", "深圳灣", "郑州") for encoding in ("utf-8", "gb18030")),
    ],
)
@pytest.mark.parametrize("others", [0, 300])
def test_one_name_in_a_plain_file_keeps_its_letters_or_has_its_encoding_asked_for(wayvane, name, encoding, others):
    rows = [f"{hub};2026-01-01;5" for hub in [name, *(f"Gate {n}" for n in range(others))]]
    content = "\n".join(["hub;date;pax", *rows]).encode(encoding)
    if encoding != "utf-8":
        with pytest.raises(Invalid, match=f"{name!r} with --encoding {encoding}"):
            wayvane.load("flow", content)
    wayvane.load("flow", content, encoding=None if encoding == "utf-8" else encoding)
    assert name in wayvane.home.observations.read("flow")["hub"].to_list()


def test_a_date_that_nothing_settles_is_refused_with_the_option_that_does(wayvane):
    text = f"{HEADER}\nPEK,SHA,CNY,2026-06-01,03/04/2026,980\n"
    with pytest.raises(Invalid, match=r"query_date.*03/04/2026.*--date-order dmy"):
        wayvane.load("fares", text)
    assert wayvane.load("fares", text, date_order="mdy").first == date(2026, 3, 4)


def test_the_last_row_of_a_long_file_settles_the_first(wayvane, monkeypatch):
    monkeypatch.setattr("wayvane.ingest.blocks.READ_BYTES", 1000)
    monkeypatch.setattr("wayvane.ingest.sheets.CHUNK_ROWS", 100)
    rows = [f"hub {n};03/04/2026;1.234" for n in range(3000)]
    report = wayvane.load("flow", "\n".join(["hub;date;pax", *rows, "last;13/04/2026;1.5"]))
    assert report.first == datetime(2026, 4, 3)
    assert wayvane.home.observations.read("flow")["passengers"].max() == 1.5


def test_a_constant_currency_neither_overrules_a_column_nor_pools_two_signs(wayvane):
    wayvane.load("fares", CLEAN, set=["currency=EUR"])
    assert set(wayvane.home.observations.read("fares")["currency"]) == {"CNY"}
    mixed = CLEAN.replace("currency,", "").replace("CNY,", "").replace("980", "$980").replace("1234.5", "€1234.5")
    with pytest.raises(Invalid, match=r"'\$980' is not in the row's currency"):
        wayvane.load("fares", mixed, set=["currency=EUR"])


def test_a_quotes_timestamp_falls_on_its_day_in_the_services_zone(tmp_path):
    with Installation(tmp_path, timezone="Asia/Shanghai") as wayvane:
        assert wayvane.load("fares", f"{HEADER}\nPEK,SHA,CNY,2026-06-01,2026-03-04T18:00:00Z,9\n").first == date(
            2026, 3, 5
        )


NAMES = st.sampled_from(
    ["Airport", "=1+1", "@SUM(A1)", "-x", "{=A1}", 'Gate "A", north; 2', "罗湖", "NA", "007", "Zürich"]
)
TABLES = st.dictionaries(
    st.tuples(
        NAMES,
        st.datetimes(datetime(2001, 1, 1), datetime(2026, 1, 1)).map(
            lambda t: t.replace(second=t.second % 59, microsecond=0, fold=0)
        ),
    ),
    st.integers(0, 10**9).map(lambda n: n / 4),
    min_size=1,
    max_size=12,
)


@given(
    table=TABLES,
    format=st.sampled_from(list(writing.MEDIA_TYPES)),
    pack=st.sampled_from([bytes, gzip.compress, lambda b: zipped(a_csv=b)]),
    data=st.data(),
)
def test_a_table_written_in_any_format_reads_back_the_same(tmp_path_factory, table, format, pack, data):
    rows = sorted((*key, count) for key, count in table.items())
    frame = pl.DataFrame(rows, schema=["hub", "timestamp", "passengers"], orient="row")
    with Installation(tmp_path_factory.mktemp("round")) as wayvane:
        writing.write(frame.select(data.draw(st.permutations(frame.columns))), file := io.BytesIO(), format)
        wayvane.load("flow", pack(file.getvalue()))
        assert sorted(wayvane.home.observations.read("flow").select(frame.columns).rows()) == rows


@given(
    table=TABLES,
    separator=st.sampled_from(",;\t|"),
    comma=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    times=st.sampled_from(["%Y/%m/%d %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%d %b %Y %I:%M:%S %p"]),
    title=st.sampled_from(["", "Passengers by hub\r\n\r\n"]),
)
def test_a_table_typed_in_any_local_way_reads_back_the_same(
    tmp_path_factory, table, separator, comma, encoding, times, title
):
    rows = sorted((*key, count) for key, count in table.items())
    frame = pl.DataFrame(rows, schema=["Hub", "TIMESTAMP", "客流量"], orient="row")
    text = frame.write_csv(separator=separator, decimal_comma=comma, datetime_format=times, line_terminator="\r\n")
    with Installation(tmp_path_factory.mktemp("round")) as wayvane:
        wayvane.load("flow", (title + text).encode(encoding))
        assert sorted(wayvane.home.observations.read("flow").select("hub", "timestamp", "passengers").rows()) == rows
