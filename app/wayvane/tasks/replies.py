"""What the tasks' answers have in common."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import repeat
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from wayvane.errors import Problem, Unknown
from wayvane.tasks.task import REFUSALS, Context, Reply, as_problem
from wayvane_models.errors import InputError

Q = TypeVar("Q")
C = TypeVar("C")
K = TypeVar("K")


def one_by_one(
    answer: Callable[[Q, C], dict[str, Any]], unknown: type[Problem] = Unknown
) -> Callable[[Sequence[Q], C], list[Reply]]:
    """An endpoint's `respond`, where answering questions together saves nothing."""

    def reply(question: Q, context: C) -> Reply:
        try:
            return answer(question, context)
        except REFUSALS as error:
            return as_problem(error, unknown)

    return lambda questions, context: [reply(question, context) for question in questions]


def by_method(
    questions: Sequence[Any],
    context: Context[Any, Any],
    predict: Callable[[list[Any], str | None], list[Any]],
    query: Callable[[Any], Any] = lambda question: question,
    unknown: type[Problem] = Unknown,
) -> list[Reply]:
    """An endpoint's `respond`, given the library's `predict`, which takes the queries that name one method."""

    def respond(method: str | None, group: list[Any]) -> list[Reply]:
        queries, refusals = [], {}
        for place, question in enumerate(group):
            try:
                queries.append(query(question))
            except Problem as problem:
                refusals[place] = problem
        try:
            answers = iter(predict(queries, method) if queries else ())
        except InputError as error:
            answers = repeat(error)
        return [refusals.get(place) or reply(next(answers)) for place in range(len(group))]

    def reply(answer: Any) -> Reply:
        if type(answer) is not dict:
            return as_problem(answer, unknown)
        answer["model"] = stamp(answer.pop("method"))
        return answer

    stamp = cache(context.stamp) if len(questions) > 1 else context.stamp
    return in_groups(questions, [question.method for question in questions], respond)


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


def rounded(values: NDArray[np.float64], size: float, digits: int = 6) -> NDArray[np.float64]:
    """To the decimals that leave a number of this size so many digits, whatever its unit; never coarser than 1."""
    return values.round(min(max(digits - 1 - math.floor(math.log10(size or 1)), 0), 15))
