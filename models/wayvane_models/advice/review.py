"""Did I pay too much? Where a booking's price stood, what came after, and what following the advice would have paid."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any, NamedTuple

from wayvane_models.advice.episodes import GONE_COST
from wayvane_models.advice.model import Caution, Model
from wayvane_models.advice.predict import Query, predict
from wayvane_models.errors import InputError, NotInHistory
from wayvane_models.fares.data.history import FareHistory
from wayvane_models.fares.data.keys import date_of, day_number, day_of, key_of
from wayvane_models.fares.data.quotes import last_days
from wayvane_models.fares.data.selection import Search, Selection, select

KEPT = ("price", "price_level", "percentile", "typical_range", "method")


class Booking(NamedTuple):
    search: Search
    departure_date: date
    booked_on: date
    price: float
    as_of: date
    """Nothing seen after this day is used."""
    caution: Caution = "normal"

    def query(self, day: date, price: float | None = None) -> Query:
        return Query(self.search, day, self.departure_date, price=price, caution=self.caution, brief=True)


class Follower(NamedTuple):
    """Someone who was told to wait, and asks again on every day that has a quote, and on the last."""

    booking: Booking
    days: list[date]
    answer: dict[str, Any]
    last_price: float


def review(
    model: Model, history: FareHistory, bookings: Sequence[Booking], method: str | None = None
) -> list[dict[str, Any] | InputError]:
    """Each booking's review, or why there is none."""
    advice = predict(model, history, [each.query(each.booked_on, each.price) for each in bookings], method)
    answers, waiting = list[dict[str, Any] | InputError](), []
    for booking, then in zip(bookings, advice, strict=True):
        try:
            selection = _selection(booking, history)
            if isinstance(then, InputError):
                raise then
        except InputError as error:
            answers.append(error)
            continue
        later = _later_prices(booking, selection)
        answers.append(answer := _compared(booking, selection, then, later))
        if then["action"] == "wait":
            eve = booking.departure_date - timedelta(1)
            days = [day for day in later if day < eve] + [eve] * (eve <= booking.as_of)
            answer |= _outcome("unknown" if eve <= booking.as_of else "waiting")
            waiting.append(Follower(booking, days, answer, booking.price))
    while waiting := [each for each in waiting if each.days]:
        advice = predict(model, history, [each.booking.query(each.days[0]) for each in waiting], method)
        waiting = list(map(_after_advice, waiting, advice))
    return answers


def _selection(booking: Booking, history: FareHistory) -> Selection:
    if booking.booked_on > min(booking.as_of, booking.departure_date):
        raise InputError(f"booked_on ({booking.booked_on}) must be no later than the departure and {booking.as_of}.")
    try:
        return select(booking.search, history, day_number(min(booking.as_of, booking.departure_date)))
    except NotInHistory:
        return select(booking.search, history, day_number(booking.booked_on))


def _later_prices(booking: Booking, selection: Selection) -> dict[date, float]:
    last, quotes = min(booking.as_of, booking.departure_date), selection.quotes
    key = key_of(selection.series, day_number(booking.departure_date), day_number(last))
    start, end = last_days(quotes.index, key, (last - booking.booked_on).days)
    quoted = (day_of(quotes.keys[start:end]) - quotes.records["age"][start:end]).tolist()
    seen = zip(map(date_of, quoted), quotes.price[start:end].tolist(), strict=True)
    plausible = [(day, price) for day, price in seen if price > 0 and day > booking.booked_on]
    return dict(sorted(plausible, key=lambda pair: (pair[0], -pair[1])))  # of one day's prices, the lowest stays


def _compared(booking: Booking, selection: Selection, then: dict[str, Any], later: dict[date, float]) -> dict[str, Any]:
    day = min(later, key=later.__getitem__, default=None)
    return {
        **{name: then[name] for name in KEPT},
        "currency": selection.currency,
        "lowest_later": day and later[day],
        "lowest_later_on": day,
        "overpaid": day and round(max(booking.price - later[day], 0), 2),
        "advice_then": then["action"],
        **_outcome("bought", booking.booked_on, booking.price, booking.price),
        "warnings": list(dict.fromkeys([*selection.warnings, *then["warnings"]])),
    }


def _after_advice(follower: Follower, advice: dict[str, Any] | InputError) -> Follower:
    booking, (today, *later), answer, last_price = follower
    if isinstance(advice, InputError):
        if advice.details.get("gone") and not later and answer["advice_outcome"] != "waiting":
            answer |= _outcome("gone", today, round(last_price * GONE_COST, 2), booking.price)
    elif advice["action"] == "buy" and not advice["implausible"]:
        answer |= _outcome("bought", today, advice["price"], booking.price)
        later = []
    else:
        last_price = advice["price"]
    return Follower(booking, later, answer, last_price)


def _outcome(outcome: str, day: date | None = None, price: float | None = None, paid: float = 0) -> dict[str, Any]:
    saving = price and round(paid - price, 2)
    return {"advice_outcome": outcome, "advised_on": day, "advised_price": price, "advice_saving": saving}
