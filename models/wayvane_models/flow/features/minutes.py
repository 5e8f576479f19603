"""For steps of under an hour: how the hub and the whole network are doing right now, beside their usual traffic."""

import numpy as np

from wayvane_models.core.features import Features
from wayvane_models.flow.data.arrays import at, ratio, row_means
from wayvane_models.flow.data.frequency import Floats, Steps
from wayvane_models.flow.data.profile import usual_traffic
from wayvane_models.flow.data.series import Series

LAGS, WINDOWS = 4, (2, 4, 12, 36)


class MinuteRows:
    """A row for each pair of an origin, the first step that is not known, and a target less than a day later."""

    def __init__(self, series: Series, origins: Steps, targets: Steps) -> None:
        self.series, self.origins, self.targets = series, origins, targets
        self.usual = usual_traffic(series, max(int(targets.max()) + 2 - len(series), 0))
        self.base = self.usual[targets]
        self.log_offset = series.frequency.log_offset * self.base + 3
        self.weights = np.nan_to_num(self.base + self.log_offset)
        """A busy step counts for more, as it does in WAPE."""

    def change(self, new: Floats) -> Floats:
        return np.log((new + self.log_offset) / (self.base + self.log_offset))

    def features(self) -> Features:
        series, targets, day, week = (
            self.series,
            self.targets,
            self.series.frequency.per_day,
            self.series.frequency.season,
        )
        counted = np.flatnonzero(~np.isnan(series.values))
        places = counted.searchsorted(self.origins)[:, None] - np.arange(1, max(WINDOWS) + 1)
        lately = np.where(places >= 0, counted[places.clip(0)], -1)
        around = targets[:, None] + np.arange(-1, 2)
        columns = {"ahead": targets - lately[:, 0], "usual": np.log1p(self.base)}
        columns |= {
            "slot": (targets + series.first_slot) % day,
            "weekday": (series.first_days(targets).astype(int) + 3) % 7,
        }
        columns |= {
            name: self.change(at(self.usual, steps))
            for name, steps in (("before", lately[:, 0]), ("after", targets + 1))
        }
        columns |= {f"lag_{back + 1}": self._excess(lately[:, [back]]) for back in range(LAGS)}
        columns |= {f"mean_{width}": self._excess(lately[:, :width]) for width in WINDOWS}
        for name, back in (("day", day), ("two_days", 2 * day), ("week", week), ("two_weeks", 2 * week)):
            columns[f"{name}_ago"] = self._excess(targets[:, None] - back)
            columns[f"{name}_ago_around"] = self._excess(around - back)
            columns[f"{name}_ago_lately"] = self._excess(lately[:, :2] - back)
        for name, backs in (
            ("weekdays", week * np.arange(1, 5)),
            ("days", day * np.arange(1, 8)),
            ("fortnight", day * np.arange(1, 15)),
        ):
            columns[f"same_{name}"] = self.change(row_means(at(series.values, targets[:, None] - backs)))
        network = self._network(np.column_stack([lately[:, :LAGS], targets - week, lately[:, 0] - week]))
        columns |= {
            "network": network[:, 0],
            "network_before": network[:, 1],
            "network_mean": row_means(network[:, :LAGS]),
        }
        return Features.of(columns | {"network_week_ago": network[:, -2], "network_week_ago_lately": network[:, -1]})

    def _excess(self, steps: Steps) -> Floats:
        """The log ratio of each row's steps together to their usual traffic."""
        seen, usual = at(self.series.values, steps), at(self.usual, steps)
        known = ~np.isnan(seen + usual)
        return np.log(ratio((seen + 3).sum(axis=1, where=known), (usual + 3).sum(axis=1, where=known)))

    def _network(self, steps: Steps) -> Floats:
        if self.series.network is None:
            return np.full(steps.shape, np.nan)
        found = self.series.network.within(self.series.times(steps.ravel()), self.series.times(steps.ravel() + 1))
        return np.where((steps >= 0) & (steps < self.origins[:, None]), found.reshape(steps.shape), np.nan)
