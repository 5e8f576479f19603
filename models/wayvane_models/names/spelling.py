"""Names that differ only in case, spacing or invisible characters are one name."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

UNSEEN = frozenset(
    ["\N{COMBINING GRAPHEME JOINER}", "\N{HANGUL FILLER}", *map(chr, range(0xFE00, 0xFE10))]  # variation selectors
)
JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"
IDLE_JOINER = re.compile(rf"(?<![\u0600-\U0010ffff])[{JOINERS}]+|[{JOINERS}]+(?![\u0600-\U0010ffff])")


def visible(name: str) -> str:
    """A joiner between two letters or emoji stays, since there it shows."""
    if not name.isascii():
        kept = (each for each in name if each in JOINERS or (each not in UNSEEN and unicodedata.category(each) != "Cf"))
        name = unicodedata.normalize("NFC", IDLE_JOINER.sub("", "".join(kept)))
    return " ".join(name.split())


@lru_cache(1 << 16)
def folded(name: str) -> str:
    """What all spellings of a name have in common."""
    return unicodedata.normalize("NFKC", re.sub(f"[{JOINERS}]", "", visible(name))).casefold()


def similar_names(name: str, names: Sequence[str]) -> str:
    """What to tell someone who asked for a name that is not among these."""
    by_folded = {folded(each): each for each in names}
    if close := [by_folded[each] for each in difflib.get_close_matches(folded(name), by_folded)]:
        return f"Did you mean {' or '.join(map(repr, close))}?"
    return f"Some that are stored: {', '.join(names[:5])}." if names else "None is stored."
