"""Advice: as plain data for a few travellers, and as a table for all flights."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple, get_args

import polars as pl

from wayvane_models.advice.decision import FIGURES, Traveller, decide
from wayvane_models.advice.method import BASELINE
from wayvane_models.advice.model import Caution, Model
from wayvane_models.advice.reasons import explain
from wayvane_models.core.frames import Frame, When, as_day, given_back
from wayvane_models.errors import InputError, NotInHistory
from wayvane_models.fares.current import Departures, current_of, sighting, staleness, suspicion
from wayvane_models.fares.data.history import FareHistory
from wayvane_models.fares.data.keys import date_of, day_number, day_of, departure_of
from wayvane_models.fares.data.quotes import FRESH_DAYS
from wayvane_models.fares.data.selection import Search, Selection, select
from wayvane_models.fares.predict import MAX_DEPARTURE, all_departures, described
from wayvane_models.fares.standing import PRICE_LEVELS, situation
from wayvane_models.wording import Language

CHART_DAYS = 60
ODD_RATIO = 2.2
"""A price so far outside the typical range gets a warning."""
COLUMNS: dict[str, Any] = dict.fromkeys(("action", "reason", "reason_code"), pl.String) | dict.fromkeys(
    FIGURES, pl.Float64
)
COLUMNS |= {"target_price": pl.Float64, "give_up_on": pl.Date, "look_again": pl.Date}
COLUMNS |= {"price_level": pl.String, "percentile": pl.Int64, "method": pl.String}
BLANK = dict.fromkeys([*COLUMNS, "typical_range", "track_record", "quoted_on", "quoted_at", "offer"])
BLANK |= {"action": "buy", "implausible": False, "method": BASELINE}


class Query(NamedTuple):
    search: Search
    as_of: date
    departure_date: date
    buy_by: date | None = None
    """By default, the day before departure."""
    price: float | None = None
    """The quote at hand. By default, the latest stored."""
    caution: Caution = "normal"
    flex_days: int = 0
    """Look for cheaper departures this many days to either side."""
    language: Language = "en"
    brief: bool = False
    """Leaves out `price_history` and `cheaper_departures`."""


def advise(
    model: Model,
    history: FareHistory,
    as_of: When,
    caution: Caution = "normal",
    *,
    method: str | None = None,
    **search: Any,
) -> Frame:
    """A row for each departure that can be waited for, to its eve: of every flight, or of a `Search`'s lowest fare."""
    return given_back(advice_table(model, history, as_day(as_of, "as_of"), caution, method, search), history.is_pandas)


def advice_table(
    model: Model, history: FareHistory, as_of: date, caution: Caution, method: str | None, search: dict[str, Any]
) -> pl.DataFrame:
    if caution not in get_args(Caution):
        raise InputError(f"caution must be one of {', '.join(get_args(Caution))}, not {caution!r}.")
    tables, today = [], day_number(as_of)
    for asked in all_departures(history, as_of, search):
        owner, keys, current = current_of(asked)
        rows = (current["price"] > 0) & (departure_of(keys) > today + 1)
        travellers = [
            _traveller(asked[number].selection, today, departure, departure - 1, None, caution, "en")
            for number, departure in zip(owner[rows].tolist(), departure_of(keys[rows]).tolist(), strict=True)
        ]
        decide(model, travellers, method)
        answers = [each.answer | {"warnings": " ".join(each.answer["warnings"]) or None} for each in travellers]
        table = described(asked, owner[rows], keys[rows], current[rows])
        tables.append(table.hstack(pl.DataFrame(answers, COLUMNS | {"warnings": pl.String})))
    return pl.concat(tables).with_columns(wait=pl.col("action") == "wait")


def predict(
    model: Model, history: FareHistory, queries: Sequence[Query], method: str | None = None
) -> list[dict[str, Any] | InputError]:
    """Each query's answer, or why there is none."""
    answers: list[dict[str, Any] | InputError] = []
    travellers = []
    for query in queries:
        try:
            as_of, departure, buy_by = _days(query)
            selection = select(query.search, history, as_of)
            travellers.append(
                _traveller(selection, as_of, departure, buy_by, query.price, query.caution, query.language)
            )
            answers.append(travellers[-1].answer if query.brief else _with_context(travellers[-1], query.flex_days))
        except NotInHistory as error:
            answers.append(_without_history(query, error))
        except InputError as error:
            answers.append(error)
    decide(model, travellers, method)
    return answers


def _days(query: Query) -> tuple[int, int, int]:
    as_of, departure = day_number(query.as_of), day_number(query.departure_date)
    buy_by = day_number(query.buy_by) if query.buy_by else max(departure - 1, as_of)
    if not as_of <= buy_by <= departure <= as_of + MAX_DEPARTURE:
        days = f"as_of ({date_of(as_of)}), buy_by ({date_of(buy_by)}) and departure_date ({date_of(departure)})"
        raise InputError(f"{days} must be in that order, within {MAX_DEPARTURE} days.")
    return as_of, departure, buy_by


def _without_history(query: Query, error: NotInHistory) -> dict[str, Any] | InputError:
    if query.price is None:
        return NotInHistory(f"{error} With a `price`, you get cautious advice all the same.", **error.details)
    answer = BLANK | {"price": query.price, "currency": query.search.currency, "buy_by": date_of(_days(query)[2])}
    explain(answer, "no_history", query.language)
    return answer | {"price_history": [], "cheaper_departures": [], "warnings": [str(error)]}


def _traveller(
    selection: Selection,
    as_of: int,
    departure: int,
    buy_by: int,
    price: float | None,
    caution: Caution,
    language: Language,
) -> Traveller:
    """With all of the answer that needs no model."""
    quotes, series, offers, peers, last_quoted, doubts = selection
    current, standing, past = situation(
        quotes.index, series, offers, peers, departure, as_of, float(price or 0), CHART_DAYS
    )
    (stored, suspect, _, quoted_on, _, has_news), (level, low, high, percentile) = current, standing
    if price is None and not stored > 0:
        state = "is gone" if has_news else f"has no quote in the last {FRESH_DAYS} days"
        raise NotInHistory(f"The departure on {date_of(departure)} {state}.", gone=has_news)
    warnings = [*doubts, *staleness(quoted_on if stored > 0 else last_quoted, as_of)]
    answer = dict(BLANK, price=price or stored, currency=selection.currency, buy_by=date_of(buy_by), warnings=warnings)
    if price in (None, stored):
        answer |= sighting(selection, current)
        warnings += suspicion([(suspect, departure)] * (suspect > 0))
    if level:
        answer.update(price_level=PRICE_LEVELS[level], typical_range=(low, high), percentile=percentile)
        if not low / ODD_RATIO < (price or stored) < high * ODD_RATIO:
            warnings.append(f"The price is far from the usual ones. Check it, and that it is in {selection.currency}.")
    return Traveller(selection, as_of, departure, buy_by - as_of, answer, caution, language, slice(*past))


def _with_context(traveller: Traveller, flex_days: int) -> dict[str, Any]:
    quotes, answer, past = traveller.selection.quotes, traveller.answer, traveller.past
    seen = zip(quotes.keys[past].tolist(), quotes.price[past].tolist(), strict=True)
    answer["price_history"] = [{"date": date_of(day_of(key)), "price": price} for key, price in seen if price > 0]
    answer["cheaper_departures"] = _cheaper_departures(traveller, flex_days) if flex_days else []
    return answer


def _cheaper_departures(traveller: Traveller, flex_days: int) -> list[dict[str, Any]]:
    """An implausible price is no saving, and an old one is offered with a warning."""
    selection, as_of, departure, _, answer, *_ = traveller
    days = range(max(departure - flex_days, as_of), departure + flex_days + 1)
    others = [
        pair
        for pair in zip(Departures(selection, as_of, days).current().tolist(), days, strict=True)
        if pair[1] != departure
    ]
    cheaper = sorted((each[0], day, each) for each, day in others if each[1] != each[0] < answer["price"])
    doubts = suspicion([(each[1], day) for each, day in others if each[1] > 0])
    doubts += staleness(min((each[3] for _, _, each in cheaper), default=as_of), as_of)
    answer["warnings"] += [text for text in doubts if text not in answer["warnings"]]
    return [
        {"departure_date": date_of(day), "price": price, "saving": round(answer["price"] - price, 2)}
        | sighting(selection, current)
        for price, day, current in cheaper
    ]
