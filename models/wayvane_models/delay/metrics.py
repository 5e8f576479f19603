"""How good forecasts of grades are."""

import numpy as np

from wayvane_models.delay.data.units import Floats, Ints, Mask


def ranked_probability_score(probabilities: Floats, grades: Ints) -> Floats:
    """Each forecast's squared error, summed over the cuts: a near miss costs less than a far one."""
    return ((probabilities.cumsum(axis=1) - (grades[:, None] <= np.arange(probabilities.shape[1]))) ** 2).sum(axis=1)


def log_loss(probabilities: Floats, grades: Ints) -> float:
    return float(-np.log(np.maximum(probabilities[np.arange(len(grades)), grades], 1e-9)).mean())


def auc(chances: Floats, happened: Mask) -> float | None:
    """How often a case that happened had the higher chance than one that did not. None without both."""
    others, own = np.sort(chances[~happened]), chances[happened]
    if not len(others) or not len(own):
        return None
    return float((others.searchsorted(own, "left") + others.searchsorted(own, "right")).mean() / 2 / len(others))


def reliability(chances: Floats, happened: Mask) -> list[tuple[float, float]]:
    """The mean chance and the share that happened, in each tenth of the cases by chance."""
    tenths = np.array_split(chances.argsort(kind="stable"), min(10, len(chances)))
    return [(float(chances[tenth].mean()), float(happened[tenth].mean())) for tenth in tenths]


def calibration_error(chances: Floats, happened: Mask) -> float:
    return float(np.mean([abs(said - seen) for said, seen in reliability(chances, happened)]))
