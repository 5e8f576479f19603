import io

import pytest
import xlsxwriter

from wayvane.errors import Invalid
from wayvane.store.tables import SHAPES

FARES = "origin,destination,currency,departure_date,query_date,price\n"
FLIGHTS = "flight_date,carrier,flight_number,origin,destination,sched_dep,sched_arr"


def stored(wayvane, kind, *columns):
    return wayvane.home.observations.read(kind).sort(SHAPES[kind].key).select(columns).rows()


def refusal(wayvane, kind, content, **options):
    """The refusal's text, and its choices as options."""
    with pytest.raises(Invalid) as refused:
        wayvane.load(kind, content, **options)
    assert wayvane.home.observations.span(kind) is None
    return refused.value.detail, [
        (each["option"], each["value"]) for each in refused.value.extensions.get("choices", [])
    ]


def workbook(rows, merged=()):
    """A cell is a value, or a value and its format."""
    with xlsxwriter.Workbook(file := io.BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for cells in merged:
            sheet.merge_range(cells, None)
        for number, row in enumerate(rows):
            for place, cell in enumerate(row):
                value, *shown = cell if isinstance(cell, tuple) else (cell,)
                sheet.write(number, place, value, *(book.add_format({"num_format": each}) for each in shown))
    return file.getvalue()
