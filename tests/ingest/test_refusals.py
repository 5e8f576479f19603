import gzip

import pytest

from tests.helpers import ADMIN, quotes
from wayvane.errors import Invalid, TooLarge

GOOD = quotes().write_csv()
ROW = GOOD.splitlines()[1]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (ROW.replace("900", "cheap"), "row 4, column price: 'cheap' is not an amount"),
        (ROW.replace("900", "1e999"), "row 4, column price: '1e999' is not an amount"),
        (ROW.replace("900", "-5"), "row 4, column price: '-5' is negative"),
        (ROW.replace("900", "1,234"), "row 4, column after the last: '234' is a cell too many"),
        (ROW.replace("11-10", "02-30"), "row 4, column departure_date: '2026-02-30' is not a date"),
        (ROW.replace("2026-11-10", "Nov 2026"), "row 4, column departure_date: 'Nov 2026' is not a date"),
        (ROW.replace("11-10", "10-01"), "row 4, column query_date: '2026-11-06' is after the departure"),
        (ROW.replace("2026", "2126"), "row 4, column query_date: '2126-11-06' is in the future"),
        (ROW.replace("PEK", ""), "row 4, column origin: the cell is empty"),
    ],
)
def test_a_bad_row_refuses_the_file_unless_skipped(wayvane, row, message):
    with pytest.raises(Invalid, match=message):
        wayvane.load("fares", f"{GOOD}\n{row}\n")
    assert wayvane.home.observations.span("fares") is None
    report = wayvane.load("fares", f"{GOOD}\n{row}\n", skip_bad_rows=True)
    assert (report.rows_read, report.added, report.rejected) == (2, 1, 1)
    assert message in str(report.bad_rows[0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (GOOD.replace("currency", "money"), "no column for currency.*--column currency=HEADER.*--set currency=VALUE"),
        (GOOD.replace("airline", "Price"), "two columns called 'price'"),
        ("2026-11-06,PEK,SHA,900\n", "no header row"),
        (GOOD + ROW.replace("SHA", '"SHA') + "\n" + ROW + "\n", "quotation mark"),
        ('[{"origin": "PEK",', "cannot be read"),
        (b"PAR1 and then nothing", "cannot be read"),
        (gzip.compress(GOOD.encode())[:-12], "cannot be unpacked"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "not a CSV"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(wayvane, content, message):
    with pytest.raises(Invalid, match=message):
        wayvane.load("fares", content)


def test_archives_may_not_nest_without_end(wayvane):
    content = GOOD.encode()
    for _ in range(5):
        content = gzip.compress(content)
    with pytest.raises(TooLarge, match="archives deep"):
        wayvane.load("fares", content)


def test_an_upload_is_limited_before_and_after_unpacking(wayvane):
    large = (GOOD + "\n" * (2 << 20)).encode()
    with wayvane.serving("--no-jobs", max_upload_mb=1) as client:
        for content in (large, gzip.compress(large), iter([large])):
            refusal = client.post("/data/fares", content=content, headers=ADMIN)
            assert (refusal.status_code, "1 MB" in refusal.json()["detail"]) == (413, True)


def test_a_missing_column_is_offered_only_the_headers_that_stand_for_no_other(wayvane):
    with pytest.raises(Invalid) as refusal:
        wayvane.load("flow", "hub,date,heads,note\nPier,2026-04-03,5,a")
    offered = [each["value"] for each in refusal.value.document()["choices"]]
    assert offered == ["passengers=heads", "passengers=note"]
