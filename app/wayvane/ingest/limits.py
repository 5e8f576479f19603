"""How much a file may hold. The commands set no limit but that of a workbook's extent."""

import math
from typing import NamedTuple


class Limits(NamedTuple):
    megabytes: float = math.inf
    """Of all that is unpacked."""
    cells: float = 100_000_000
    """Of a workbook's sheet, empty ones too, or the objects of a JSON document. Both are held in memory whole."""
    json_mb: int = 1 << 20
    rows: float = math.inf
    """Of a file of requests."""


NONE, UPLOAD = Limits(), Limits(cells=6_000_000, json_mb=400)
