"""What the library refuses. Each message says why, in words for a user."""

from typing import Any


class InputError(ValueError):
    """A table or an argument allows no answer. `details` name what is at fault, for programs."""

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.details = details


class NotInHistory(InputError):
    """The history has no such route, flight or hub."""


class TrainingError(InputError):
    """The data or the options do not allow training."""
