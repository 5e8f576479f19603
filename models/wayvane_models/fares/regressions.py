"""The four regressions with which the `dc-airfare` paper compares itself. They run in backtests only."""

from collections.abc import Iterator

from wayvane_models.fares.data.cases import Cases, Prices
from wayvane_models.fares.features.plain_prices import plain_inputs


def regressions(past: Cases, tested: Cases, seed: int) -> Iterator[tuple[str, Prices]]:
    """Each one's name, and its forecasts of the tested cases."""
    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.linear_model import BayesianRidge, ElasticNet, LinearRegression

    (matrix, unit), (asked, asked_unit) = plain_inputs(past), plain_inputs(tested)
    for name, regression in {
        "linear regression": LinearRegression(),
        "Bayesian ridge": BayesianRidge(),
        "elastic net": ElasticNet(alpha=0.002, precompute=True, max_iter=10_000),
        "gradient boosting": HistGradientBoostingRegressor(early_stopping=False, random_state=seed),
    }.items():
        yield name, regression.fit(matrix.astype(float), past.outcomes() / unit).predict(asked) * asked_unit
