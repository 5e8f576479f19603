"""Every refusal, as an RFC 9457 problem. The command line prints the same `detail`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from pydantic import ValidationError


class Problem(Exception):
    status: ClassVar[int] = 500
    code: ClassVar[str] = "internal-error"
    title: ClassVar[str] = "Internal error"

    def __init__(self, detail: str, **extensions: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.extensions = extensions

    def document(self) -> dict[str, Any]:
        head = {"type": f"urn:wayvane:{self.code}", "title": self.title, "status": self.status}
        return head | {"detail": self.detail} | self.extensions


class Unauthorized(Problem):
    status, code, title = 401, "unauthorized", "A valid key is needed"


class Forbidden(Problem):
    status, code, title = 403, "forbidden", "Not allowed"


class Unknown(Problem):
    status, code, title = 404, "unknown", "Not found"


class NotAcceptable(Problem):
    status, code, title = 406, "not-acceptable", "No acceptable format"


class TooSlow(Problem):
    status, code, title = 408, "too-slow", "The request came too slowly"


class Conflict(Problem):
    status, code, title = 409, "conflict", "Not possible in the present state"


class NoModel(Problem):
    status, code, title = 409, "no-model", "No model is live"


class TooLarge(Problem):
    status, code, title = 413, "too-large", "Too large"


class Invalid(Problem):
    status, code, title = 422, "invalid", "Invalid input"


class TooFast(Problem):
    status, code, title = 429, "too-fast", "Too many requests"


class HeadTooLarge(Problem):
    status, code, title = 431, "too-large", "Too large"


class Unavailable(Problem):
    status, code, title = 503, "unavailable", "Unavailable for now"


def invalid_model(error: "ValidationError") -> Invalid:
    if error.error_count() > 10_000:  # listing them would take seconds
        return Invalid(f"{error.error_count():,} of the fields are unknown or wrong. /docs describes the request.")
    return invalid_fields(error.errors(include_url=False, include_input=False))


def invalid_fields(errors: Sequence[Mapping[str, Any]]) -> Invalid:
    """From pydantic's errors. The values are not echoed: they may be huge, or NaN."""
    faults = [
        {"field": ".".join(map(str, error["loc"]))[:200], "cause": error["msg"].removeprefix("Value error, ")}
        for error in errors[:20]
    ]
    return Invalid("; ".join(": ".join(filter(None, fault.values())) for fault in faults), errors=faults)
