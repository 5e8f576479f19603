"""Airports and airlines have a code from ICAO and one from IATA. Wayvane keeps IATA's, where there is one."""

from collections.abc import Callable
from functools import cache
from typing import Any

import polars as pl

_AIRLINES = """
    AAL AA AAR OZ AAY G4 ABY G9 ACA AC AEA UX AEE A3 AFL SU AFR AF AIC AI AIQ FD AKJ QP ALK UL AMU NX AMX AM ANA NH
    ANZ NZ APJ MM ARG AR ASA AS ASH YV ASL JU ASQ EV AUA OS AUI PS AVA AV AWI ZW AXB IX AXM AK AZA AZ AZU AD BAV QH
    BAW BA BBC BG BEL SN BKP PG BOV OB BTI BT BTK ID BWA BW CAL CI CBJ JD CCA CA CDC GJ CDG SC CEB 5J CES MU CFG DE
    CHB PN CHH HU CLH CL CMP CM COA CO CPA CX CQH 9C CQN OQ CRK HX CSA OK CSC 3U CSH FM CSN CZ CSZ ZH CTN OU CTV QG
    CUA KN CXA MF DAH AH DAL DL DKH HO DLH LH EDV 9E EDW WK EIN EI EJU EC ELY LY ENY MQ EPA DZ ETD EY ETH ET EVA BR
    EWG EW EXS LS EZS DS EZY U2 FDB FZ FDX FX FFT F9 FIN AY FJI FJ FLE F8 FZA FU GCR GS GFA GF GIA GA GJS G7 GLO G3
    HAL HA HBH NS HKE UO HVN VN HXA G5 IBE IB IBS I2 ICE FI IGO 6E IRA IR ITY AZ JAL JL JAT JA JBU B6 JIA OH JJA 7C
    JJP GK JNA LJ JST JQ JYH AQ JZA QK JZR J9 KAC KU KAL KE KLC WA KLM KL KNA KY KNE XY KQA KQ KZR KC LAN LA LGL LG
    LKE 8L LNI JT LOT LO LPE LP MAS MH MAU MK MEA ME MSR MS MXD OD MXY MX NAX DY NKS NK NOK DD NOZ DY NSZ D8 NWA NW
    OKA BK OMA WY PAL PR PDT PT PGT PC PIA PK POE PD PTB 2Z QDA QW QFA QF QTR QR QXE QX RAM AT RBA BI RJA RJ RLH DR
    ROT RO ROU RV RPA YX RWD WB RYR FR SAA SA SAS SK SBI S7 SCX SY SEJ SG SIA SQ SJX JX SKU H2 SKW OO SKY BC SVA SV
    SWA WN SWG WG SWR LX SXS XQ TAM JJ TAP TP TAR TU TBA TV TGW TR THA TG THY TK TOM BY TRA HV TRS FL TSC TS TVF TO
    TVS QS TWB TW UAE EK UAL UA UCA C5 UEA EU UPS 5X USA US UZB HY VIR VS VIV VB VJC VJ VLG VY VOE V7 VOI Y4 VOZ VA
    VRD VX VTI UK WEN WR WIF WF WJA WS WMT W4 WUK W9 WZZ W6 XAX D7
"""
AIRLINES = dict(zip(_AIRLINES.split()[::2], _AIRLINES.split()[1::2], strict=True))
"""Larger passenger airlines, by ICAO's code. Any other keeps the code that it is given."""
FEW_NAMES = 2000


def airline_code(code: str) -> str:
    return AIRLINES.get(code.upper(), code) if len(code) == 3 else code


def airport_code(code: str) -> str:
    """Only capitals are taken for ICAO's code, since a place may be a city such as Lima."""
    return _by_icao().get(code, code) if len(code) == 4 else code


def icao_codes() -> dict[str, str]:
    """Of airports and airlines, each with IATA's."""
    return _by_icao() | AIRLINES


def zone_of(airport: str) -> str | None:
    found = atlas().get(airport_code(airport))
    return found and found["tz"]


def respelled(names: pl.Series, spell: Callable[[str], str]) -> pl.Series:
    names = names if names.dtype == pl.String else names.cast(pl.String)
    changed = {name: new for name in distinct(names) if (new := spell(name)) != name}
    return names.replace(changed) if changed else names


def distinct(names: pl.Series) -> set[str]:
    """Among a feed's few rows, Python finds them before Polars has planned its query."""
    return set((names if len(names) < FEW_NAMES else names.unique()).to_list()) - {None}


@cache
def atlas() -> dict[str, Any]:
    """Airports by IATA's code."""
    import airportsdata

    return airportsdata.load("IATA")


@cache
def _by_icao() -> dict[str, str]:
    return {airport["icao"]: code for code, airport in atlas().items() if airport["icao"]}
