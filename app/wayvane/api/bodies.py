"""JSON in and out, in pieces of bounded cost. A library's single call holds up every other request while it runs."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

import mimeparse
import numpy as np
import orjson

from wayvane.errors import Invalid, NotAcceptable, TooLarge
from wayvane_models.wording import Language

JSON, CSV = "application/json", "text/csv"
MAX_PARSED_MB = 640
BYTES_PER = {b"{": 150, b"[": 100, b'"': 200, b",": 70}
"""What parsing and checking a body takes in memory, for each such character in it."""
ROWS_AT_ONCE = 100
LANGUAGE_RANGE = re.compile(r"([a-z]+|\*)[a-z0-9_-]*\s*(?:;\s*q=([01](?:\.\d*)?))?")

dumps = partial(orjson.dumps, option=orjson.OPT_SERIALIZE_NUMPY)


def parse(body: bytes) -> Any:
    if 2 * len(body) + sum(body.count(mark) * cost for mark, cost in BYTES_PER.items()) > MAX_PARSED_MB << 20:
        raise TooLarge("The body has too many values: about 400,000 small objects or 6 million numbers fit. Split it.")
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise Invalid(f"The body is not JSON: {error}.") from None


def pieces(value: Any) -> Iterator[bytes]:
    """The same bytes as `dumps` gives, with matrices a few rows at a time."""
    if isinstance(value, dict) and value:
        for place, (name, part) in enumerate(value.items()):
            yield (b"," if place else b"{") + dumps(name) + b":"
            yield from pieces(part)
        yield b"}"
    elif isinstance(value, np.ndarray) and len(value):
        for start in range(0, len(value), ROWS_AT_ONCE):
            yield (b"," if start else b"[") + dumps(value[start : start + ROWS_AT_ONCE])[1:-1]
        yield b"]"
    else:
        yield dumps(value)


@lru_cache(64)
def media_type_for(accept: bytes) -> str:
    """JSON, unless the `Accept` header prefers CSV."""
    header = accept[:1000].decode("latin-1").lower()
    try:
        best = mimeparse.best_match([CSV, JSON], header)
    except ValueError:
        return JSON
    if not best and mimeparse.best_match([JSON], header.replace("q=0", "q=1")):
        raise NotAcceptable(f"`Accept` rules out both {JSON} and {CSV}.")
    return best or JSON


@lru_cache(256)
def language_for(accept_language: bytes) -> Language:
    """English, unless the header prefers Chinese."""
    ranges = LANGUAGE_RANGE.findall(accept_language[:1000].decode("latin-1").lower())
    known = [(tag, float(weight or 1)) for tag, weight in ranges if tag in ("en", "zh", "*")]
    best, weight = max(known, key=lambda pair: pair[1], default=("en", 1))
    return "zh" if best == "zh" and weight else "en"
