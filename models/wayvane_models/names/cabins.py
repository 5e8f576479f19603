"""The four cabins, and the fare brands and booking classes that fall into each."""

import re
from functools import lru_cache

CABINS = ECONOMY, PREMIUM_ECONOMY, BUSINESS, FIRST = ("economy", "premium economy", "business", "first")
LEGS = "||"
"""Stands between the values of a connection's legs."""

_WORDS = {
    BUSINESS: r"^[cj]$|business|\b(club|upper class|polaris|mint|delta one|affaires)\b|公务|商务|商務",
    FIRST: r"^f$|\b(first|suites?|la premi[eè]re)\b|头等|頭等",
    PREMIUM_ECONOMY: r"^w$|\bprem(ium)?\b|traveller plus|(超级|高端|豪华|高级|优选)经济|特選經濟|豪華經濟",
    ECONOMY: r"^[0ybhklmnqstuvx]?$|\beco(n.*)?\b|经济|經濟|\b(coach|main|basic|light|lite|saver|standard|classic|"
    r"flex|value|smart|discount|promo|comfort|tourist|world traveller)\b",
}
"""The first that matches wins, so "Business Flex" is business. Other letters differ from airline to airline."""


@lru_cache(4096)
def cabin_named(text: str) -> str:
    """A name that is not known stays a cabin of its own. Legs in several cabins count as the lowest."""
    legs = {_cabin_of_leg(leg.strip()) for leg in text.lower().split(LEGS)}
    return next((cabin for cabin in CABINS if cabin in legs), min(legs))


def _cabin_of_leg(text: str) -> str:
    return next((cabin for cabin, words in _WORDS.items() if re.search(words, text.replace("_", " "))), text)
