"""The kinds of observation, as users' files hold them."""

from wayvane.errors import Unknown
from wayvane.ingest.kind import Kind
from wayvane.ingest.kinds.cards import CARD_TOTALS, CARDS
from wayvane.ingest.kinds.fares import FARES
from wayvane.ingest.kinds.flights import FLIGHTS
from wayvane.ingest.kinds.flow import FLOW, FLOW_INPUTS
from wayvane.ingest.kinds.weather import WEATHER, WEATHER_FORECASTS

KINDS = {
    kind.name: kind for kind in (FARES, FLIGHTS, WEATHER, WEATHER_FORECASTS, FLOW, FLOW_INPUTS, CARDS, CARD_TOTALS)
}


def kind_named(name: str) -> Kind:
    if name not in KINDS:
        raise Unknown(f"There is no kind of data called {name!r}. The kinds are: {', '.join(KINDS)}.")
    return KINDS[name]
