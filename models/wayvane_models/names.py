"""Names that differ only in case, spacing or invisible characters are one name."""

import unicodedata
from functools import lru_cache

UNSEEN = frozenset(
    ["\N{COMBINING GRAPHEME JOINER}", "\N{HANGUL FILLER}", *map(chr, range(0xFE00, 0xFE10))]  # variation selectors
)


def visible(name: str) -> str:
    if not name.isascii():
        kept = (each for each in name if each not in UNSEEN and unicodedata.category(each) != "Cf")
        name = unicodedata.normalize("NFC", "".join(kept))
    return " ".join(name.split())


@lru_cache(1 << 16)
def folded(name: str) -> str:
    """What all spellings of a name have in common."""
    return unicodedata.normalize("NFKC", visible(name)).casefold()
