"""`/fares/advice`."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np

from wayvane.errors import Invalid, Problem
from wayvane.tasks.fares.advice_schemas import AdviceAnswer, AdviceRequest
from wayvane.tasks.fares.models import FareContext
from wayvane.tasks.fares.predict import FURTHEST_DEPARTURE
from wayvane.tasks.fares.selection import AS_OF, DECISIVE, NoHistory, Selection, as_of_number, select
from wayvane.tasks.replies import check_method
from wayvane.tasks.schemas import Answer
from wayvane.tasks.task import Endpoint, Reply
from wayvane_models.advice.policy import Outlook
from wayvane_models.advice.price_level import standing_of
from wayvane_models.advice.training import Threshold
from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.history import date_of, day_number
from wayvane_models.fares.data.keys import NEXT_DEPARTURE, key_of, last_days
from wayvane_models.fares.data.quotes import Quotes
from wayvane_models.fares.data.records import FRESH_DAYS

METHOD, BASELINE = "stopping", "buy-now"
CHART_DAYS = 60
ODD_RATIO = 2.2
BLANK = dict.fromkeys([*AdviceAnswer.__annotations__, *Answer.model_fields]) | {"action": "buy"}
NESTED = ("typical_range", "price_history", "cheaper_departures", "track_record", "warnings", "model")


class Waiting(NamedTuple):
    """A traveller for whom the policy is still to be asked."""

    answer: dict[str, Any]
    key: int
    as_of: int
    days: int
    threshold: Threshold


def respond(questions: Sequence[AdviceRequest], context: FareContext) -> list[Reply]:
    policy = context.trained().adviser.policy
    replies: list[Reply] = []
    waiting: dict[Quotes, list[Waiting]] = defaultdict(list)
    for question in questions:
        try:
            replies.append(_begin(question, context, waiting))
        except Problem as problem:
            replies.append(problem)
    for quotes, travellers in waiting.items():
        assert policy
        columns = zip(*((each.key, each.answer["price"], each.days) for each in travellers), strict=True)
        outlooks = np.transpose(policy.outlook(Cases(quotes, *map(np.array, columns)))).tolist()
        for traveller, outlook in zip(travellers, outlooks, strict=True):
            _finish(traveller, Outlook(*outlook))
    return replies


def _begin(question: AdviceRequest, context: FareContext, waiting: dict[Quotes, list[Waiting]]) -> dict[str, Any]:
    """All of an answer that needs no policy. If it needs one, it is added to `waiting`."""
    check_method(question.method, (METHOD, BASELINE))
    as_of, departure = as_of_number(question, context.now), day_number(question.departure_date)
    buy_by = day_number(question.buy_by) if question.buy_by else max(departure - 1, as_of)
    if not as_of <= buy_by <= departure <= as_of + FURTHEST_DEPARTURE:
        days = f"as_of ({date_of(as_of)}), buy_by ({date_of(buy_by)}) and departure_date ({date_of(departure)})"
        raise Invalid(f"{days} must be in that order, within {FURTHEST_DEPARTURE} days.")
    answer = BLANK | {"price": question.price, "currency": question.currency, "model": context.stamp(BASELINE)}
    answer.update(warnings=[], price_history=[], cheaper_departures=[])
    try:
        selection = select(question, context.history, as_of)
    except NoHistory as problem:
        if question.price is None:
            raise NoHistory(f"{problem.detail} With a `price`, you get cautious advice all the same.") from None
        reason = "Buy now to be safe: there is no history for these fares, so nothing shows that waiting would pay."
        return answer | {"reason": reason, "warnings": [problem.detail]}

    key = key_of(selection.series, departure, as_of)
    answer |= _price_facts(question, selection, key, as_of)
    threshold = context.trained().adviser.thresholds.get(question.caution)
    if buy_by == as_of:
        answer.update(drop_probability=0, expected_saving=0, loss_probability=0, expected_loss=0)
        answer["reason"] = "Buy now: today is the last day on which you can."
    elif question.method == BASELINE:
        answer["reason"] = "Buy now: that is what the method asked for always says."
    elif threshold is None or answer["price_level"] is None or as_of - selection.last_quoted > FRESH_DAYS:
        answer["reason"] = "Buy now to be safe: there is too little recent history to show that waiting would pay."
    else:
        answer.update(track_record=threshold.record, model=context.stamp(METHOD))
        waiting[selection.quotes].append(Waiting(answer, key, as_of, buy_by - as_of, threshold))
    return answer


def _price_facts(question: AdviceRequest, selection: Selection, key: int, as_of: int) -> dict[str, Any]:
    quotes = selection.quotes
    start, end = last_days(quotes.index, key, CHART_DAYS)
    seen = list(zip((quotes.keys[start:end] - (key - as_of)).tolist(), quotes.price[start:end].tolist(), strict=True))
    quoted_on, stored = seen[-1] if seen and seen[-1][0] >= as_of - FRESH_DAYS else (selection.last_quoted, None)
    price = question.price or stored
    if price is None or not price > 0:
        state = f"has no quote in the last {FRESH_DAYS} days" if price is None else f"was gone on {date_of(quoted_on)}"
        raise NoHistory(f"The departure on {question.departure_date} {state}. Give the `price` that you see.")

    facts: dict[str, Any] = {"price": price, "currency": selection.currency}
    facts["warnings"] = selection.staleness(quoted_on, as_of)
    facts["price_history"] = [{"date": date_of(day), "price": quote} for day, quote in seen if quote > 0]
    if standing := standing_of(price, quotes, selection.peers, key):
        facts.update(price_level=standing.level, typical_range=standing.typical_range, percentile=standing.percentile)
        if not standing.typical_range[0] / ODD_RATIO < price < standing.typical_range[1] * ODD_RATIO:
            facts["warnings"].append(
                f"The price is far from the usual ones. Check it, and that it is in {selection.currency}."
            )
    if question.flex_days:
        lead = day_number(question.departure_date) - as_of
        shifts = np.arange(max(-question.flex_days, -lead), question.flex_days + 1)
        others = zip(quotes.price[quotes.find(key + shifts * NEXT_DEPARTURE)].tolist(), shifts.tolist(), strict=True)
        facts["cheaper_departures"] = [
            {"departure_date": date_of(as_of + lead + shift), "price": other, "saving": round(price - other, 2)}
            for other, shift in sorted(pair for pair in others if pair[1] and pair[0] < price)
        ]
    return facts


def _finish(traveller: Waiting, outlook: Any) -> None:
    answer, _, as_of, days, threshold = traveller
    price, currency = answer["price"], answer["currency"]
    saving, loss = round(outlook.saving * price, 2), round(outlook.loss * price, 2)
    # No future price is certain.
    drop, risk = (min(max(round(p, 2), 0.01), 0.99) for p in (outlook.drop_probability, outlook.loss_probability))
    answer.update(drop_probability=drop, expected_saving=saving, loss_probability=risk, expected_loss=loss)
    risked = f"a {risk:.0%} chance of paying about {_amount(loss)} more"
    if threshold.margin is None:
        answer["reason"] = "Buy now: in the backtest, waiting did not pay reliably enough for fares like these."
    elif saving <= 0:
        answer["reason"] = f"Buy now: waiting is expected to cost {_amount(-saving)} {currency}, with {risked}."
    elif not threshold.waits(outlook.saving):
        answer["reason"] = f"Buy now: waiting is expected to save only {_amount(saving)} {currency}, with {risked}."
    else:
        target, look_again = round(outlook.target, 2), date_of(as_of + min(max(int(outlook.days_to_look), 1), days))
        reason = f"Wait: a lower price has a {drop:.0%} chance, and waiting should save {_amount(saving)} {currency}"
        answer.update(action="wait", target_price=target, look_again=look_again, reason=f"{reason}, with {risked}.")


def _amount(amount: float) -> str:
    return f"{abs(amount):,.0f}" if amount >= 10 else f"{abs(amount):.2f}"


def rows(answer: dict[str, Any]) -> list[dict[str, Any]]:
    low, high = answer["typical_range"] or (None, None)
    cheapest: dict[str, Any] = next(iter(answer["cheaper_departures"]), {})
    plain = {name: value for name, value in answer.items() if name not in NESTED}
    cheaper = {"cheaper_departure": cheapest.get("departure_date"), "cheaper_price": cheapest.get("price")}
    return [plain | {"typical_low": low, "typical_high": high} | cheaper]


def example(today: date) -> dict[str, Any]:
    flight = {"origin": "PEK", "destination": "SHA", "flight_number": "CA1831"}
    return flight | {"departure_date": str(today + timedelta(40)), "flex_days": 2}


ENDPOINT = Endpoint(
    "advice",
    "/fares/advice",
    "Buy or wait",
    AdviceRequest,
    AdviceAnswer,
    respond,
    rows,
    example,
    size=lambda question, history: 2500,
    file=True,
    aliases={"as_of": AS_OF, "buy_by": "deadline book_by", "nights": "length_of_stay", "price": "price_paid paid"},
    decisive=DECISIVE,
    get=True,
    cached=True,
)
