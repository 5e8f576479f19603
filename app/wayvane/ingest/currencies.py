"""Currency signs, and which currencies each can stand for."""

import re

THREE_DECIMALS = ["BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"]
"""All others have two decimals or none."""

_YUAN = "CNY CNH RMB"
_SIGNS = {
    "$": "USD AUD CAD NZD HKD SGD TWD MXN ARS CLP COP UYU BRL DOP CUP NIO MOP BND FJD JMD TTD BBD BSD BZD BMD KYD XCD "
    "GYD SRD NAD LRD SBD TOP WST CVE ZWL",
    "£": "GBP EGP GIP FKP SHP LBP SYP SSP",
    "¥ ￥": f"JPY {_YUAN}",
    "元": f"{_YUAN} TWD HKD MOP",
    "CN¥ RMB CNY": _YUAN,
    "kr kr.": "SEK NOK DKK ISK",
    "Rs Rs. ₨": "INR PKR LKR NPR MUR SCR",
    "Fr Fr.": "CHF XOF XAF",
    "₩": "KRW KPW",
    "C$": "CAD NIO",
    "円 JP¥": "JPY",
    "US$ U$": "USD",
    "A$ AU$": "AUD",
    "₽ руб руб.": "RUB",  # noqa: RUF001
    "₺ TL": "TRY",
}
_ONE_EACH = (
    "€=EUR ₹=INR ₪=ILS ฿=THB ₫=VND ₱=PHP ₴=UAH ₦=NGN ₸=KZT ₾=GEL zł=PLN Kč=CZK Ft=HUF lei=RON R$=BRL CA$=CAD NZ$=NZD "
    "HK$=HKD S$=SGD NT$=TWD MX$=MXN MOP$=MOP RM=MYR Rp=IDR R=ZAR"
)
CODES = {sign.casefold(): set(codes.split()) for signs, codes in _SIGNS.items() for sign in signs.split()}
CODES |= {sign.casefold(): {code} for sign, code in (pair.split("=") for pair in _ONE_EACH.split())}


def is_sign(text: str) -> bool:
    return text.casefold() in CODES or bool(re.fullmatch("[A-Z]{3}", text))


def codes_of(sign: str) -> set[str]:
    return CODES.get(sign.casefold()) or {sign.upper()}
