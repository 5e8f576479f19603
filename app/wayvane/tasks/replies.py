"""What the tasks' answers have in common."""

import difflib
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from wayvane.errors import Invalid, Problem
from wayvane.tasks.task import Reply

Q = TypeVar("Q")
C = TypeVar("C")
K = TypeVar("K")


def one_by_one(answer: Callable[[Q, C], dict[str, Any]]) -> Callable[[Sequence[Q], C], list[Reply]]:
    """An endpoint's `respond`, where answering questions together saves nothing."""

    def reply(question: Q, context: C) -> Reply:
        try:
            return answer(question, context)
        except Problem as problem:
            return problem

    return lambda questions, context: [reply(question, context) for question in questions]


def in_groups(questions: Sequence[Q], keys: Sequence[K], respond: Callable[[K, list[Q]], list[Reply]]) -> list[Reply]:
    """Answers the questions that share a key together, and puts the replies back in order."""
    if len(set(keys)) == 1:
        return respond(keys[0], list(questions))
    places: dict[K, list[int]] = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    replies: dict[int, Reply] = {}
    for key, group in places.items():
        replies.update(zip(group, respond(key, [questions[place] for place in group]), strict=True))
    return [replies[place] for place in range(len(questions))]


def check_method(method: str | None, methods: Sequence[str]) -> None:
    if method is not None and method not in methods:
        raise Invalid(f"There is no method called {method!r}. The methods are: {', '.join(methods)}.")


def similar_names(name: str, names: Sequence[str], kind: str) -> str:
    """What to tell someone who asked for a name that is not stored."""
    if not names:
        return f"None is stored: run `wayvane import {kind} FILE`."
    by_folded = {each.casefold(): each for each in names}
    close = [by_folded[each] for each in difflib.get_close_matches(name.casefold(), by_folded)]
    return (
        f"Did you mean {' or '.join(map(repr, close))}?" if close else f"Some that are stored: {', '.join(names[:5])}."
    )


def rounded(values: NDArray[np.float64], size: float, digits: int = 6) -> NDArray[np.float64]:
    """To the decimals that leave a number of this size so many digits, whatever its unit; never coarser than 1."""
    return values.round(min(max(digits - 1 - math.floor(math.log10(size or 1)), 0), 15))
