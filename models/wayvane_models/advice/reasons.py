"""Why the advice is what it is, for a traveller to read."""

from functools import cache, lru_cache
from string import Formatter
from typing import Any

from wayvane_models import wording
from wayvane_models.wording import Language, Phrase

RISK = Phrase(
    "The chance of paying about {expected_loss} more is {loss_probability}.",
    "有{loss_probability}的可能多付约{expected_loss}。",
)
DIP = Phrase(
    "the chance of a lower price on some day by {buy_by} is {drop_probability}, even if no one day is forecast to be "
    "cheaper, and waiting should save {expected_saving}.",
    "到{buy_by}为止，有{drop_probability}的可能在某一天出现更低的价格（即使没有哪一天的预测价更低），等待预计可节省{expected_saving}。",
)
REASONS = {
    "drop_expected": Phrase(f"Wait: {DIP.en} {RISK.en}", f"建议等待：{DIP.zh}{RISK.zh}"),
    "low_but_falling": Phrase(
        f"Wait: the price is already low for this route, but such prices often fall further: {DIP.en} {RISK.en}",
        f"建议等待：当前价格在该航线上已经偏低，但这样的价格往往还会再降。{DIP.zh}{RISK.zh}",
    ),
    "rise_expected": Phrase(
        f"Buy now: waiting is expected to cost {{expected_saving}}. {RISK.en}",
        f"建议现在购买：等待预计会多花{{expected_saving}}。{RISK.zh}",
    ),
    "small_saving": Phrase(
        f"Buy now: waiting is expected to save only {{expected_saving}}. {RISK.en}",
        f"建议现在购买：等待预计只能节省{{expected_saving}}。{RISK.zh}",
    ),
    "dip_not_worth_risk": Phrase(
        "Buy now: the chance of a dip is {drop_probability}, but it would be too slight or too brief to be worth "
        f"the risk. {RISK.en}",
        f"建议现在购买：虽有{{drop_probability}}的可能出现更低的价格，但降幅太小或太短暂，不值得冒险。{RISK.zh}",
    ),
    "waiting_unreliable": Phrase(
        "Buy now to be safe: the price may dip, but waiting has not paid reliably for fares like these.",
        "稳妥起见，建议现在购买：价格可能短暂下降，但对这类票价，等待并不总能省钱。",
    ),
    "steady_price": Phrase(
        "Buy now: prices on this route have not moved, so there is nothing to wait for.",
        "建议现在购买：该航线的价格一直没有变动，等待没有好处。",
    ),
    "route_surge": Phrase(
        "Buy now: prices have risen sharply across this route, and may not come back down.",
        "建议现在购买：该航线的价格已全面大幅上涨，未必会回落。",
    ),
    "last_day": Phrase("Buy now: today is the last day on which you can.", "建议现在购买：今天是最后的购票日。"),
    "little_history": Phrase(
        "Buy now to be safe: there is too little recent history to show that waiting would pay.",
        "稳妥起见，建议现在购买：近期的价格记录太少，无法说明等待能省钱。",
    ),
    "no_history": Phrase(
        "Buy now to be safe: there is no history for these fares, so nothing shows that waiting would pay.",
        "稳妥起见，建议现在购买：这些票价没有历史记录，无法说明等待能省钱。",
    ),
    "never_waits": Phrase("Buy now: this is the advice never to wait.", "建议现在购买：所选的方式从不建议等待。"),
}


def explain(answer: dict[str, Any], code: str, language: Language) -> None:
    """Adds the reason to an answer that has its figures."""
    (template, names), currency = _template(code, language), answer["currency"]
    values = answer["reason_values"] = {name: answer[name] for name in names}
    answer["reason"] = template % tuple([_written(name, values[name], currency, language) for name in names])
    answer["reason_code"] = code


@cache
def _template(code: str, language: Language) -> tuple[str, tuple[str, ...]]:
    """With `%s` for each figure, and their names."""
    parts = list(Formatter().parse(getattr(REASONS[code], language)))
    return "%s".join(text for text, *_ in parts), tuple(name for _, name, _, _ in parts if name)


@lru_cache(1 << 14)
def _written(name: str, value: Any, currency: str, language: Language) -> str:
    if name.endswith("probability"):
        return f"{value:.0%}"
    return wording.day(value, language) if name == "buy_by" else wording.money(value, currency, language)
