"""What the `dc-airfare` paper compares its method with: four regressions, and itself without external features."""

from collections.abc import Iterator, Mapping

from wayvane_models.fares.calibration import Bands
from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.keys import Prices
from wayvane_models.fares.features.plain_prices import plain_inputs
from wayvane_models.fares.methods.dc_airfare import DcAirfare
from wayvane_models.fares.report import by_day_ahead
from wayvane_models.training import Options, Table


def comparisons(past: Cases, tested: Cases, forecasts: Mapping[str, Prices], options: Options) -> list[Table]:
    if DcAirfare.name not in forecasts:
        return []
    options.progress("The paper's comparisons", 0)
    soon = DcAirfare.covers(tested)
    past, tested = past[DcAirfare.covers(past)], tested[soon]
    middles = {name: prices[soon, 1] for name, prices in forecasts.items()}
    ablated = DcAirfare.fit(past, options.seed, external=False)
    middles["dc-airfare without external features"] = Bands().forecast(ablated, tested)[:, 1]
    middles |= _regressions(past, tested, options.seed)
    options.progress("The paper's comparisons", 1)
    return by_day_ahead(tested, middles)


def _regressions(past: Cases, tested: Cases, seed: int) -> Iterator[tuple[str, Prices]]:
    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.linear_model import BayesianRidge, ElasticNet, LinearRegression

    (known, unit), (asked, asked_unit) = plain_inputs(past), plain_inputs(tested)
    for name, regression in {
        "linear regression": LinearRegression(),
        "Bayesian ridge": BayesianRidge(),
        "elastic net": ElasticNet(alpha=0.002, precompute=True, max_iter=10_000),
        "gradient boosting": HistGradientBoostingRegressor(early_stopping=False, random_state=seed),
    }.items():
        regression.fit(known.matrix.astype(float), past.outcomes() / unit)
        yield name, regression.predict(asked.matrix) * asked_unit
