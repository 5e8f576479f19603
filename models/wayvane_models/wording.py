"""Text for travellers, in their language. A phrase has a stable code, and a template for each language."""

from collections.abc import Callable
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

Language = Literal["en", "zh"]
LOCALES: dict[Language, str] = {"en": "en_GB", "zh": "zh_Hans"}


class Phrase(NamedTuple):
    en: str
    zh: str


def money(amount: float, currency: str, language: Language) -> str:
    """Without a sign. An estimate of 10 or more is given in whole units."""
    return _money_format(currency, language, abs(amount) >= 10)(abs(amount))


@lru_cache(4096)
def day(value: date, language: Language) -> str:
    from babel.dates import format_date

    return format_date(value, "long", LOCALES[language])


@lru_cache(1024)
def _money_format(currency: str, language: Language, whole: bool) -> Callable[[float], str]:
    """Babel takes longer over one amount than the advice does, so it is asked once for the currency's sign."""
    from babel.numbers import format_currency, get_currency_precision

    before, _, after = format_currency(0, currency, "¤0", LOCALES[language], currency_digits=False).partition("0")
    before += "\N{NO-BREAK SPACE}" * before[-1:].isalpha()
    return f"{before}{{:,.{0 if whole else get_currency_precision(currency)}f}}{after}".format
